import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import type { NodeConfig } from '../../api/formats/node-config.js';
import { type ReportFolder, reportKey } from '../../api/names.js';
import { checkedClient } from '../../clients/aws/checked-client.js';
import { awsConfig } from '../../clients/aws/config.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';

export type SendReport = (folder: ReportFolder, text: string) => Promise<void>;

/** Writes into a folder of the reports, under the one name that the instance's role allows it. */
export function createReportSender({ region }: NodeConfig, configBase: Pick<S3Folder, 'write'>): SendReport {
  let userId: string | undefined;
  const sts = (): STSClient => checkedClient('sts', new STSClient(awsConfig(region)));
  return async (folder, text) => {
    userId ??= (await sts().send(new GetCallerIdentityCommand({}))).UserId;
    if (!userId) throw new Error('STS did not say who the instance is');
    await configBase.write(reportKey(folder, userId), text);
  };
}
