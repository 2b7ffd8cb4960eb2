import { type TObject, type TOptional, type TProperties, type TSchema, type TUnsafe, Type } from '@sinclair/typebox';

/** The building blocks of the manifest schemas. src/api/schema/schema-node.ts explains kwarm's own keywords. */

/** kOps's fields or values, separated by white space, with what is lost without them and the way over. */
export type Refusals = [names: string, advice: string][];

interface SectionNotes {
  lacks?: Refusals;
  /** Commonly mistaken field names, and the field to use instead. */
  instead?: Record<string, string>;
  /** Optional fields that are required wherever `field` is absent. */
  requiredWithout?: { field: string; required: string[] };
}

// Many checks compare each entry of a list with every other.
const MAX_ITEMS = 1000;

export function section<P extends TProperties>(properties: P, notes: SectionNotes = {}): TObject<P> {
  const { lacks, instead, requiredWithout: without } = notes;
  return Type.Object(properties, {
    additionalProperties: false,
    lacks: lacks && indexRefusals(lacks),
    instead,
    ...(without && { if: { required: [without.field] }, else: { required: without.required } }),
  });
}

export function optional<S extends TSchema>(schema: S, description: string): TOptional<S> {
  return Type.Optional<TSchema>({ ...schema, description }) as TOptional<S>;
}

export function required<S extends TSchema>(schema: S, description: string): S {
  return { ...schema, description };
}

/** A field that is accepted, and named in a notice that gives this reason for ignoring it. */
export function ignored<S extends TSchema>(schema: S, reason: string): TOptional<S> {
  return optional({ ...schema, ignored: reason }, `Ignored: ${reason}.`);
}

export function choice<const V extends string | boolean>(values: V[], lacks?: Refusals): TUnsafe<V> {
  return Type.Unsafe<V>({ enum: values, lacks: lacks && indexRefusals(lacks) });
}

export function matching(pattern: RegExp, expected: string): TUnsafe<string> {
  return Type.Unsafe<string>({ type: 'string', pattern: pattern.source, expected });
}

export function integer(minimum: number, maximum = 2 ** 31 - 1): TUnsafe<number> {
  return Type.Unsafe<number>({ type: 'integer', minimum, maximum });
}

export function list<S extends TSchema>(items: S, minItems = 0): ReturnType<typeof Type.Array<S>> {
  return Type.Array(items, { minItems, maxItems: MAX_ITEMS });
}

export function stringMap<S extends TSchema>(values: S): TUnsafe<Record<string, S['static']>> {
  return Type.Unsafe({ type: 'object', additionalProperties: values });
}

export const text = Type.String();
export const flag = Type.Boolean();
export const version = matching(/^v?\d+\.\d+\.\d+$/, 'a full version, such as 1.34.1');
export const sha256 = matching(/^[0-9a-f]{64}$/, 'a SHA-256 hash: 64 lower-case hex digits');
// A URL loses its "." and ".." steps on the way, so a key with one would name another object.
export const s3Folder = matching(
  /^s3:\/\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](\/(?!\.+(\/|$))[\w.-]+)*\/?$/,
  'an address such as s3://bucket/path',
);

/** A name of the kind that a Kubernetes namespace has. */
export function dnsLabel(limit: number): TUnsafe<string> {
  return matching(
    new RegExp(`^[a-z0-9]([a-z0-9-]{0,${limit - 2}}[a-z0-9])?$`),
    `up to ${limit} lower-case letters, digits and "-"`,
  );
}

export function awsId(prefix: string): TUnsafe<string> {
  return matching(new RegExp(`^${prefix}-[0-9a-z]+$`), `an id that starts with "${prefix}-"`);
}

export function manifestSchema<K extends string, S extends TSchema>(
  kind: K,
  name: TUnsafe<string>,
  spec: S,
): Manifest<K, S> {
  return section({
    apiVersion: choice(['kops.k8s.io/v1alpha2']),
    kind: choice([kind]),
    metadata: metadataSchema(name),
    spec,
  });
}

type Manifest<K extends string, S extends TSchema> = TObject<{
  apiVersion: TUnsafe<'kops.k8s.io/v1alpha2'>;
  kind: TUnsafe<K>;
  metadata: ReturnType<typeof metadataSchema>;
  spec: S;
}>;

function indexRefusals(refusals: Refusals): Record<string, string> {
  return Object.fromEntries(refusals.flatMap(([names, advice]) => names.split(/\s+/).map((name) => [name, advice])));
}

function metadataSchema(name: TUnsafe<string>) {
  return section({
    name: required(name, 'Part of the name of every AWS resource made for it.'),
    labels: optional(stringMap(text), "Kept with the manifest. `kops.k8s.io/cluster` names a group's cluster."),
    annotations: optional(stringMap(text), 'Kept with the manifest.'),
    creationTimestamp: optional(text, 'Kept with the manifest.'),
    generation: optional(integer(0), 'Kept with the manifest.'),
  });
}
