import type { PrepareContext } from '../context.js';
import { installPackages } from '../prepare/packages.js';
import { readPoolTarget } from '../prepare/pool-target.js';
import { readJournalTail } from '../prepare/services.js';

const UNIT = 'hibinit-agent.service';

/**
 * The machine image is built on the minimal Amazon Linux, which lacks the package that makes the swap file and answers
 * EC2's request to hibernate.
 */
export async function prepareHibernation(context: PrepareContext): Promise<void> {
  const { host, log, signal } = context;
  if ((await readPoolTarget(context)) !== 'Hibernated') return;
  await installPackages(context, ['ec2-hibinit-agent']);
  // The unit counts as started long before it has made the swap file and the initramfs.
  if (!(await host.succeeds('systemctl', ['start', '--wait', UNIT], signal)))
    throw new Error(
      `The instance cannot hibernate, since ${UNIT} failed: ${await readJournalTail(context, UNIT, /./)}`,
    );
  log.info('The instance can hibernate');
}
