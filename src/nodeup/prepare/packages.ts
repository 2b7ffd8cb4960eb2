import type { PrepareContext } from '../context.js';
import { stderrTail } from '../host.js';
import { PermanentError, retryTask } from '../retry.js';

// needrestart would restart services, the agent among them.
const UNATTENDED = ['DEBIAN_FRONTEND=noninteractive', 'NEEDRESTART_SUSPEND=1', 'LC_ALL=C'];
const APT_INSTALL = [
  ...['install', '--yes', '--quiet', '--no-install-recommends', '--no-remove'],
  // Unattended upgrades often hold the lock on a first boot. A file asset stays, where a package has the same file.
  ...['-o', 'DPkg::Lock::Timeout=300', '-o', 'Dpkg::Options::=--force-confold'],
];
const NOT_FOUND = /Unable to locate package|has no installation candidate|was not found|Unable to find a match/;

/** By name, or by the path of a package's file. Where all are installed, no repository is asked. */
export async function installPackages(context: PrepareContext, packages: string[]): Promise<void> {
  const { host, clock, log, signal } = context;
  if (packages.length === 0 || (await areInstalled(context, packages))) return;
  const attempt = () => (host.has('apt-get') ? installWithApt(context, packages) : installWithDnf(context, packages));
  await retryTask(attempt, { task: `install ${packages.join(', ')}`, clock, log, signal });
  await host.flush(['/usr', '/var'], signal);
  log.info(`Installed ${packages.join(', ')}`);
}

async function areInstalled({ host, signal }: PrepareContext, packages: string[]): Promise<boolean> {
  if (!host.has('apt-get')) return host.succeeds('rpm', ['--query', ...packages], signal);
  const query = ['--show', '--showformat', '${db:Status-Status}\n', ...packages];
  const states = await host.run('dpkg-query', query, signal).catch(() => '');
  return states.split('\n').every((state) => state === 'installed');
}

async function installWithApt({ host, signal }: PrepareContext, packages: string[]): Promise<void> {
  const run = (...args: string[]) => host.run('env', [...UNATTENDED, ...args], signal);
  // The instance may have been stopped in the middle of an installation.
  await run('dpkg', '--force-confold', '--configure', '--pending').catch(() => undefined);
  // A repository that is down matters only if a package is then missing.
  const stale = await run('apt-get', 'update', '--quiet', '-o', 'APT::Update::Error-Mode=any').then(
    () => '',
    stderrTail,
  );
  await run('apt-get', ...APT_INSTALL, ...packages).catch((cause: unknown) => {
    throw stale ? new Error(`${stderrTail(cause)}; apt-get update said: ${stale}`, { cause }) : toInstallError(cause);
  });
}

async function installWithDnf({ host, signal }: PrepareContext, packages: string[]): Promise<void> {
  if (!host.has('dnf')) throw new PermanentError('the machine image has neither apt-get nor dnf');
  await host.run('dnf', ['install', '--assumeyes', '--quiet', ...packages], signal).catch((cause: unknown) => {
    throw toInstallError(cause);
  });
}

function toInstallError(cause: unknown): Error {
  const reason = stderrTail(cause);
  return new (NOT_FOUND.test(reason) ? PermanentError : Error)(reason, { cause });
}
