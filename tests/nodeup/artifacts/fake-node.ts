import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { vi } from 'vitest';
import { GIB } from '../../../src/api/values/units.js';
import { systemClock } from '../../../src/clients/clock.js';
import { programRunner } from '../../../src/clients/program.js';
import { ArtifactKeeper } from '../../../src/nodeup/artifacts/keeper.js';
import { viewUseCheck } from '../../../src/nodeup/artifacts/view-use.js';
import { DiskGuard } from '../../../src/nodeup/content/disk-guard.js';
import { Host } from '../../../src/nodeup/host.js';
import { recordingLog, temporaryFolder, untilTestEnds } from '../fakes.js';

/** A node on a real folder, whose time passes only when a test says so. Each file of a version holds its name. */
export async function fakeNode() {
  const root = await temporaryFolder();
  mkdirSync(`${root}/proc`);
  let now = 1_000_000;
  const clock = { now: () => now, date: () => new Date(now), sleep: (_, signal) => systemClock.sleep(1, signal) };
  const log = recordingLog();
  const flushed = vi.fn();
  const run = programRunner();
  const host = new Host(
    async (program, ...rest) => (program === 'sync' ? flushed(rest[0]) : run(program, ...rest)),
    root,
  );
  const containers = [];
  const disk = { isFull: () => false };
  const findRoom = async () => ({
    free: { available: disk.isFull() ? 0 : 50 * GIB, inodesFree: 0 },
    margin: { available: GIB, inodesFree: 0 },
    shortage: disk.isFull() ? 'no room' : undefined,
  });
  const write = (path, text = '') => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  const writeVersion = async ({ version, folder, stateFolder }) => {
    for (const path of [`${folder}/config`, `${folder}/shards/1`, `${stateFolder}/log`]) write(path, version);
    return { files: 2, downloadedBytes: 4, unverifiedFiles: 0 };
  };
  const fetchArtifact = vi.fn(writeVersion);
  let nextPid = 1;

  return {
    ...{ root, log, flushed, containers, disk, fetchArtifact, writeVersion, clock },
    pass: (seconds) => void (now += seconds * 1000),
    write: (path, text) => write(root + path, text),
    read: (path) => (existsSync(root + path) ? readFileSync(root + path, 'utf8') : undefined),
    list: (path) => (existsSync(root + path) ? readdirSync(root + path).sort() : undefined),
    inode: (path) => statSync(root + path).ino,
    fetched: () => fetchArtifact.mock.calls.map(([{ version }]) => version),

    /** As a container does: it follows the links once, and the kernel then names the folder. */
    mount(path) {
      const [folder, proc] = [realpathSync(root + path), `${root}/proc/${nextPid++}`];
      write(`${proc}/mountinfo`, `90 80 8:1 ${folder} /data ro - ext4 /dev/root rw\n`);
      return {
        read: (name) => readFileSync(`${folder}/${name}`, 'utf8'),
        end: () => rmSync(proc, { recursive: true }),
      };
    },

    async boot() {
      const keeper = await ArtifactKeeper.open({
        ...{ host, clock, log, fetchArtifact, signal: untilTestEnds() },
        isViewInUse: viewUseCheck({ host, clock, listContainers: async () => containers }),
        findDisk: async () => ({
          guard: new DiskGuard({ findRoom, clock }),
          removeDepartedImages: async () => false,
          removeOptionalImages: async () => false,
        }),
        waitForTurn: async () => undefined,
        onChange: () => undefined,
      });
      async function hold(artifacts, placement = 'service') {
        keeper.want(artifacts, placement);
        await keeper.settle();
        await keeper.tidy();
      }
      return { keeper, hold };
    },
  };
}
