import { getProfileName, loadSharedConfigFiles } from '@smithy/core/config';

/** The region that the AWS CLI would use. The SDK's own lookup skips AWS_DEFAULT_REGION, and may wait on EC2's metadata. */
export async function findDefaultRegion(): Promise<string | undefined> {
  const { AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  const { configFile, credentialsFile } = await loadSharedConfigFiles();
  const profile = getProfileName({});
  return AWS_REGION || AWS_DEFAULT_REGION || credentialsFile[profile]?.region || configFile[profile]?.region;
}
