import { writeFile } from 'node:fs/promises';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { build } from 'esbuild';
import { AddonDocument } from '../src/api/formats/addon-document.js';
import { ArtifactListing } from '../src/api/formats/artifact-listing.js';
import { Authorities } from '../src/api/formats/authorities.js';
import { ClusterRecord } from '../src/api/formats/cluster-record.js';
import { DrainAnswer, DrainRequest } from '../src/api/formats/drain-request.js';
import { InstanceReport } from '../src/api/formats/instance-report.js';
import { KeptRecord } from '../src/api/formats/kept-record.js';
import { LockRecord } from '../src/api/formats/lock-record.js';
import { EksNodeConfig, KubeadmNodeConfig } from '../src/api/formats/node-config.js';
import { RefreshRecord } from '../src/api/formats/refresh-record.js';
import { Revision } from '../src/api/formats/revision.js';
import { ScaleOutRecord } from '../src/api/formats/scale-out-record.js';
import { SpareNodeReport } from '../src/api/formats/spare-nodes.js';
import { StateCopy } from '../src/api/formats/state-copy.js';
import { PublishedContent, WorkloadContent } from '../src/api/formats/warm-content.js';
import { Cluster } from '../src/api/schema/cluster.js';
import { InstanceGroup } from '../src/api/schema/instance-group.js';
import { OWN_KEYWORDS, type SchemaNode } from '../src/api/schema/schema-node.js';
import { SSHCredential } from '../src/api/schema/ssh.js';

const schemas: Record<string, object> = {
  validateAddonDocument: AddonDocument,
  validateArtifactListing: ArtifactListing,
  validateAuthorities: Authorities,
  validateCluster: Cluster,
  validateInstanceGroup: InstanceGroup,
  validateClusterRecord: ClusterRecord,
  validateDrainAnswer: DrainAnswer,
  validateDrainRequest: DrainRequest,
  validateEksNodeConfig: EksNodeConfig,
  validateInstanceReport: InstanceReport,
  validateKeptRecord: KeptRecord,
  validateKubeadmNodeConfig: KubeadmNodeConfig,
  validateLockRecord: LockRecord,
  validatePublishedContent: PublishedContent,
  validateRefreshRecord: RefreshRecord,
  validateRevision: Revision,
  validateScaleOutRecord: ScaleOutRecord,
  validateSpareNodeReport: SpareNodeReport,
  validateSSHCredential: SSHCredential,
  validateStateCopy: StateCopy,
  validateWorkloadContent: WorkloadContent,
};

/** Keywords that document a schema and validate nothing. */
const NOTES = new Set(['description', ...OWN_KEYWORDS]);

/** Writes the module that src/api/validators.generated.d.ts declares. */
export async function compileValidators(): Promise<void> {
  const ajv = new Ajv({
    allErrors: true,
    inlineRefs: false,
    strictSchema: false,
    allowUnionTypes: true,
    code: { source: true, esm: true },
  });
  const ids = new Map<string, string>();

  /** Each distinct mapping gets a function of its own, so Node.js compiles only those that a document uses. */
  function toSharedSchema(schema: SchemaNode): object {
    const { properties, items, additionalProperties } = schema;
    const rules = {
      ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => !NOTES.has(keyword))),
      properties:
        properties && Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, toSharedSchema(each)])),
      items: items && toSharedSchema(items),
      additionalProperties: additionalProperties && toSharedSchema(additionalProperties),
    };
    const text = JSON.stringify(rules);
    if (Object.keys(JSON.parse(text) as object).length <= 1) return JSON.parse(text) as object;
    const id = ids.get(text) ?? `s${ids.size}`;
    if (!ids.has(text)) ajv.addSchema(JSON.parse(text) as object, id);
    ids.set(text, id);
    return { $ref: id };
  }

  for (const [name, schema] of Object.entries(schemas)) ajv.addSchema(toSharedSchema(schema), name);
  const code = standalone.default(ajv, Object.fromEntries(Object.keys(schemas).map((name) => [name, name])));
  const manifests = JSON.stringify(JSON.stringify({ Cluster, InstanceGroup, SSHCredential }));
  // Ajv writes `require` for its run-time parts even in an ES module, so bundle those in.
  const { outputFiles } = await build({
    stdin: { contents: `${code}\nexport const schemas = /* @__PURE__ */ JSON.parse(${manifests});`, resolveDir: '.' },
    bundle: true,
    format: 'esm',
    // It is the largest part of what every command parses, and no one reads its names.
    minifyIdentifiers: true,
    write: false,
  });
  await writeFile('src/api/validators.generated.js', outputFiles.map((file) => file.text).join(''));
}
