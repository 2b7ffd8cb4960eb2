import picomatch from 'picomatch';
import { KwarmError } from '../../api/errors.js';
import type { ArtifactFile } from '../../api/formats/artifact-listing.js';
import type { Selection } from '../../api/settings/warm-content.js';
import { fileNameError } from '../../api/values/artifact-source.js';

/** A file as its source lists it. `obstacle` says why no node could fetch it, and matters only if it is chosen. */
export interface RemoteFile extends ArtifactFile {
  obstacle?: string;
}

/** Every node holds a listing in memory while it fetches. */
export const MAX_FILES = 100_000;

/** The files that the globs choose, sorted by name. It rejects a set that no node could put in one folder. */
export async function selectFiles(
  remote: AsyncIterable<RemoteFile> | Iterable<RemoteFile>,
  { include, exclude = [] }: Pick<Selection, 'include' | 'exclude'>,
): Promise<{ files: ArtifactFile[]; notices: string[] }> {
  const [included, excluded] = [include?.map(compileGlob), exclude.map(compileGlob)];
  const files: ArtifactFile[] = [];
  let example: string | undefined;
  for await (const { obstacle, ...file } of remote) {
    const matches = (glob: (name: string) => boolean): boolean => glob(file.name);
    example ??= file.name;
    if ((included && !included.some(matches)) || excluded.some(matches)) continue;
    const problem = fileNameError(file.name) ?? obstacle;
    if (problem) throw unusableFileError(file.name, problem);
    if (files.push(file) > MAX_FILES) throw new KwarmError(`it has over ${MAX_FILES} files; split it, or use include`);
  }
  if (example === undefined) throw new KwarmError('it holds no files');
  if (files.length === 0)
    throw new KwarmError(`include and exclude leave none of its files, such as ${JSON.stringify(example)}`);
  rejectCollisions(files);
  const unused = include?.filter((_glob, index) => !files.some(({ name }) => included?.[index]?.(name))) ?? [];
  return {
    files: files.sort((a, b) => (a.name < b.name ? -1 : 1)),
    notices: unused.map((glob) => `${JSON.stringify(glob)} of include chooses no file`),
  };
}

/** Without a slash a glob matches a file's own name at any depth, and with one at its end, all in that folder. */
function compileGlob(glob: string): (name: string) => boolean {
  const pattern = glob.includes('/') ? glob.replace(/\/$/, '/**') : `**/${glob}`;
  const matches = picomatch(pattern, { dot: true, posix: true, noextglob: true, windows: false });
  return (name) => matches(name);
}

/** To S3 a slash is just a character, so `a` and `a/b` can both be objects. */
function rejectCollisions(files: ArtifactFile[]): void {
  const names = new Set<string>();
  for (const { name } of files) {
    if (names.has(name)) throw unusableFileError(name, 'is listed twice');
    names.add(name);
  }
  for (const name of names) {
    const folder = [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index)).find((each) => names.has(each));
    if (folder) throw unusableFileError(folder, `is both a file and the folder of ${JSON.stringify(name)}`);
  }
}

function unusableFileError(name: string, problem: string): KwarmError {
  return new KwarmError(`${JSON.stringify(name)} ${problem}; change that at the source, or leave the file out`);
}
