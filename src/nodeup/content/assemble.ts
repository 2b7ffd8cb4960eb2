import type { NodeConfig } from '../../api/formats/node-config.js';
import type { Architecture } from '../../api/names.js';
import { KUBELET_ROOT } from '../../api/settings/mounts.js';
import type { Agent } from '../agent.js';
import type { SharedDisk } from '../artifacts/download.js';
import { artifactFetcher, type FetchArtifact } from '../artifacts/fetch/spawn.js';
import { ArtifactKeeper } from '../artifacts/keeper.js';
import { readAhead } from '../artifacts/read-ahead.js';
import { viewUseCheck } from '../artifacts/view-use.js';
import { resolveContainerdPaths } from '../containerd/config.js';
import {
  type ContainerLister,
  criContainerLister,
  criImageUseCheck,
  type ImageUseCheck,
} from '../containerd/cri-containers.js';
import { criImageService, type ImageService } from '../containerd/cri-images.js';
import type { AgentContext } from '../context.js';
import type { Host } from '../host.js';
import { ImageKeeper } from '../images/keeper.js';
import { ImageLedger } from '../images/ledger.js';
import { type MirrorLogin, mirrorLogin } from '../images/mirror-logins.js';
import { ImagePinner } from '../images/pinner.js';
import { createPins } from '../images/pins.js';
import { ImagePuller } from '../images/puller.js';
import { instanceLogin, type Login } from '../images/registry-logins.js';
import { ImageStore } from '../images/store.js';
import { PRIORITY } from '../images/wanted.js';
import { type WarmUpContainer, warmUpContainer } from '../warm-up/container.js';
import { WarmUpRunner } from '../warm-up/runner.js';
import { DiskGuard } from './disk-guard.js';
import { Disk, type DiskOptions, measureFilesystem } from './disk.js';
import { ContentFollower } from './follower.js';
import { combineKeepers } from './keeper.js';
import { ContentSource, type ContentSourceOptions } from './source.js';

export interface ContentOptions extends ContentSourceOptions {
  config: NodeConfig;
  architecture: Architecture;
  command: AgentContext['command'];
  host: Host;
  /** What the instance should report may have changed. */
  onChange: () => void;
}

/** How the agent reaches containerd, the sources and the disk. */
export interface ContentClients {
  cri: ImageService;
  isInUse: ImageUseCheck;
  login: Login;
  mirrorLogin: MirrorLogin;
  measure: DiskOptions['measure'];
  fetchArtifact: FetchArtifact;
  listContainers: ContainerLister;
  warmUpContainer: (listStoreFolders: () => string[]) => WarmUpContainer;
}

/** Connects the parts that keep the group's content on the instance. It reads what earlier boots recorded. */
export async function assembleContent(
  options: ContentOptions,
  clients = createContentClients(options),
): Promise<
  { content: ContentFollower; source: Pick<ContentSource, 'content'> } & Pick<Agent, 'readAhead'> &
    Pick<AgentContext, 'pins' | 'pullImages'>
> {
  const { config, clock } = options;
  const shared = { ...options, ...clients };
  const [source, ledger] = await Promise.all([ContentSource.open(options), ImageLedger.open(options)]);
  const paths = { nodefs: KUBELET_ROOT, imagefs: resolveContainerdPaths(config.containerd).root };
  const disk = new Disk({ settings: config.kubelet.settings, paths, measure: clients.measure });
  const guard = new DiskGuard({ findRoom: () => disk.findRoom('imagefs'), clock });
  const store = new ImageStore(shared);
  const pinner = new ImagePinner({ ...shared, store, ledger });
  const puller = new ImagePuller({ ...shared, store, guard });
  const images = new ImageKeeper({ ...shared, store, ledger, pinner, puller }, source.content);

  async function findDisk(folder: string): Promise<SharedDisk> {
    const hasImages = await disk.hasImages(folder);
    return {
      guard: hasImages ? guard : new DiskGuard({ findRoom: () => disk.findRoomAt(folder), clock }),
      removeDepartedImages: async () => hasImages && images.remover.removeDeparted(),
      removeOptionalImages: async () => hasImages && images.remover.removeOptional(Infinity),
    };
  }

  const artifacts = await ArtifactKeeper.open({
    ...shared,
    findDisk,
    isViewInUse: viewUseCheck(shared),
    waitForTurn: () => images.waitForTurn(PRIORITY.required),
  });
  const warmUps = await WarmUpRunner.open({
    ...shared,
    container: clients.warmUpContainer(() => artifacts.listStoreFolders()),
    isRestDone: () => images.isDone && artifacts.isDone,
  });
  const keeper = combineKeepers({ images, artifacts, warmUps });
  return {
    content: new ContentFollower({ ...shared, hasPool: config.warmPoolImages !== undefined, source, keeper, disk }),
    source,
    pins: createPins({ source, keeper: images, ledger, clock }),
    pullImages: (only) => images.pullNodeImages(only),
    readAhead: (signal) => readAhead(options, artifacts.listReadAhead(source.content.artifacts), signal),
  };
}

function createContentClients(options: ContentOptions): ContentClients {
  const { config, command } = options;
  const { socket } = resolveContainerdPaths(config.containerd);
  return {
    cri: criImageService(socket),
    isInUse: criImageUseCheck(socket),
    login: instanceLogin(config),
    mirrorLogin: mirrorLogin(config),
    measure: measureFilesystem,
    fetchArtifact: artifactFetcher(command),
    listContainers: criContainerLister(socket),
    warmUpContainer: (listStoreFolders) => warmUpContainer({ ...options, listStoreFolders }),
  };
}
