import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { errorMessage } from '../../api/errors.js';
import type { AddonRelease, RemoteFile } from '../../api/formats/addon-document.js';
import { withoutValues } from '../../api/sensitive.js';
import type { Run } from '../../clients/program.js';
import type { Download } from '../../clients/transfer/download.js';
import { LABELS, type ReleaseRecord } from './records.js';
import { getReleaseFingerprint } from './steps.js';

export interface HelmOptions {
  run: Run;
  download: Download;
  /** For Helm itself and the charts. */
  folder: string;
  kubectl: string;
}

const WAIT = '--timeout=5m';

/** Helm, which is fetched when it is first needed. */
export class Helm {
  private readonly programs = new Map<string, Promise<string>>();

  constructor(private readonly options: HelmOptions) {}

  /** Installs or upgrades. It waits for hooks but not for pods, which may themselves wait for another add-on. */
  async install(helm: RemoteFile, release: AddonRelease, signal: AbortSignal): Promise<void> {
    const { run, kubectl } = this.options;
    const program = await this.program(helm, signal);
    const folder = await this.newFolder('chart');
    try {
      const chart = join(folder, release.chart ? 'chart.tgz' : 'chart');
      await (release.chart ? this.download(release.chart, chart, signal) : writeObjectsChart(release, chart));
      const labels = [
        `${LABELS.fingerprint}=${getReleaseFingerprint(release)}`,
        `${LABELS.essential}=${release.essential ?? false}`,
        ...(release.needs ?? []).map((key) => `${LABELS.needs}${key}=true`),
      ].join();
      const flags = [
        '--install',
        '--create-namespace',
        '--reset-values',
        '--history-max=5',
        `--labels=${labels}`,
        WAIT,
      ];
      const args = ['upgrade', release.name, chart, ...flags, ...(await prepareRenderFlags(release, folder, kubectl))];
      await run(program, args, signal, JSON.stringify(release.values)).catch((error: unknown) => {
        // Helm quotes values, and its message goes to `validate cluster`.
        if (error instanceof Error && !signal.aborted) error.message = withoutValues(error.message, release.values);
        throw error;
      });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async uninstall(helm: RemoteFile, { name, namespace }: ReleaseRecord, signal: AbortSignal): Promise<void> {
    await this.options.run(
      await this.program(helm, signal),
      ['uninstall', name, `--namespace=${namespace}`, WAIT],
      signal,
    );
  }

  private async download(file: RemoteFile, path: string, signal: AbortSignal): Promise<void> {
    try {
      await this.options.download(file, path, signal);
    } catch (cause) {
      throw new Error(`cannot download ${file.url}: ${errorMessage(cause)}`, { cause });
    }
  }

  private program(source: RemoteFile, signal: AbortSignal): Promise<string> {
    const program =
      this.programs.get(source.sha256) ??
      this.unpack(source, signal).catch((error: unknown) => {
        this.programs.delete(source.sha256);
        throw error;
      });
    this.programs.set(source.sha256, program);
    return program;
  }

  private async unpack(source: RemoteFile, signal: AbortSignal): Promise<string> {
    const folder = await this.newFolder('helm');
    const archive = join(folder, 'helm.tar.gz');
    try {
      await this.download(source, archive, signal);
      await this.options.run('tar', ['-xzf', archive, '-C', folder, '--strip-components=1', '--no-same-owner'], signal);
      await rm(archive);
      return join(folder, 'helm');
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
  }

  private async newFolder(prefix: string): Promise<string> {
    await mkdir(this.options.folder, { recursive: true, mode: 0o700 });
    return mkdtemp(join(this.options.folder, `${prefix}-`));
  }
}

/** The flags that decide what a chart renders. Helm then expects the values on its standard input. */
export async function prepareRenderFlags(release: AddonRelease, folder: string, kubectl: string): Promise<string[]> {
  const flags = [`--namespace=${release.namespace}`, '--values=-'];
  const objects = release.chart ? (release.objects ?? []) : [];
  if (!release.kustomization && objects.length === 0) return flags;
  await writeFile(join(folder, 'objects.yaml'), formatObjects(objects));
  const resources = ['rendered.yaml', ...(objects.length > 0 ? ['objects.yaml'] : [])];
  const kustomization = { ...release.kustomization, resources };
  await writeFile(join(folder, 'kustomization.yaml'), JSON.stringify(kustomization));
  const script = ['-c', 'cat >"$1/rendered.yaml" && exec "$0" kustomize "$1"', kubectl, folder];
  return [...flags, '--post-renderer=sh', ...script.map((word) => `--post-renderer-args=${word}`)];
}

/** A chart that renders the release's objects as they are, even if they hold what looks like a template. */
export async function writeObjectsChart({ name, objects = [] }: AddonRelease, folder: string): Promise<void> {
  await mkdir(join(folder, 'templates'), { recursive: true });
  await writeFile(join(folder, 'Chart.yaml'), JSON.stringify({ apiVersion: 'v2', name, version: '1.0.0' }));
  await writeFile(join(folder, 'objects.yaml'), formatObjects(objects));
  await writeFile(join(folder, 'templates', 'objects.yaml'), '{{ .Files.Get "objects.yaml" }}');
}

function formatObjects(objects: object[]): string {
  return objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
}
