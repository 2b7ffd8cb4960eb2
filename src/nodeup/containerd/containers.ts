import { NAMESPACE } from './ctr.js';
import { createGrpcCaller } from './grpc-client.js';

export interface OciMount {
  type: string;
  source: string;
  destination: string;
  options?: string[];
}

/** The fields of an OCI runtime spec that the agent reads or sets. */
export interface OciSpec {
  hostname?: string;
  process: {
    user: { uid: number; gid: number };
    args?: string[];
    env?: string[];
    oomScoreAdj?: number;
    rlimits?: object[];
  };
  mounts: OciMount[];
}

/** As `ctr containers info` prints it. */
export interface ContainerRecord {
  ID: string;
  Image: string;
  Runtime: { Name: string };
  Snapshotter: string;
  SnapshotKey: string;
  Spec: OciSpec;
}

const SPEC_TYPE = 'types.containerd.io/opencontainers/runtime-spec/1/Spec';
const RUNC_OPTIONS_TYPE = 'containerd.runc.v1.Options';

/** Through containerd's own API. `program` takes the place of runc. */
export async function createContainer(
  socket: string,
  record: ContainerRecord,
  program: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const text = (id: number) => ({ id, type: 'string' });
  const messages = {
    RuncOptions: { fields: { binaryName: text(6) } },
    // Both are an Any, whose bytes are encoded just as a message or a string is.
    AnyOptions: { fields: { typeUrl: text(1), value: { id: 2, type: 'RuncOptions' } } },
    AnySpec: { fields: { typeUrl: text(1), value: text(2) } },
    Runtime: { fields: { name: text(1), options: { id: 2, type: 'AnyOptions' } } },
    Container: {
      fields: {
        id: text(1),
        image: text(3),
        runtime: { id: 4, type: 'Runtime' },
        spec: { id: 5, type: 'AnySpec' },
        snapshotter: text(6),
        snapshotKey: text(7),
      },
    },
    CreateRequest: { fields: { container: { id: 1, type: 'Container' } } },
    CreateResponse: { fields: {} },
  };
  const options = program === undefined ? undefined : { typeUrl: RUNC_OPTIONS_TYPE, value: { binaryName: program } };
  const container = {
    id: record.ID,
    image: record.Image,
    runtime: { name: record.Runtime.Name, options },
    spec: { typeUrl: SPEC_TYPE, value: JSON.stringify(record.Spec) },
    snapshotter: record.Snapshotter,
    snapshotKey: record.SnapshotKey,
  };
  const headers = { 'containerd-namespace': NAMESPACE };
  const call = createGrpcCaller(socket, 'containerd.services.containers.v1.Containers', messages, headers);
  await call('Create', { container }, signal);
}
