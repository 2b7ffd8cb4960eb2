import { hash, randomBytes } from 'node:crypto';

export const BUCKET = 'models';
export const MIB = 2 ** 20;

export function randomFile(mebibytes) {
  return randomBytes(mebibytes * MIB);
}

/** Stores the files, buffers by name, under `s3://models/FOLDER/`, and gives that address. */
export async function uploadModel(lab, folder, files) {
  await lab.aws.s3.createBucket({ Bucket: BUCKET });
  for (const [name, Body] of Object.entries(files))
    await lab.aws.s3.putObject({ Bucket: BUCKET, Key: `${folder}/${name}`, Body });
  return `s3://${BUCKET}/${folder}/`;
}

/** Whether this is an instance's download of a model's file. */
export function isModelDownload({ action, params }) {
  return action === 'GetObject' && params.Bucket === BUCKET;
}

/** A command that prints what `listHashes` gives for the files in a folder. */
export function printHashes(folder) {
  return `cd ${folder}/ && find -L . -type f | LC_ALL=C sort | xargs sha256sum`;
}

export function listHashes(files) {
  const names = Object.keys(files).sort();
  return names.map((name) => `${hash('sha256', files[name])}  ./${name}`).join('\n');
}
