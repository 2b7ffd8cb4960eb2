import { duration } from './amounts.js';
import { dnsLabel, flag, list, optional, required, section, sha256, stringMap, text } from './field.js';

export const Artifact = section({
  source: required(text, '`s3://BUCKET/KEY`, `s3://BUCKET/PREFIX/`, `hf://ORG/REPO[@REVISION]`, or `https://…`.'),
  sha256: optional(sha256, "The file's SHA-256. An `https://` source needs it, and no other takes it."),
  path: required(text, 'An absolute folder on the node. For `hf://` it is a Hub cache, to be used as `HF_HUB_CACHE`.'),
  include: optional(list(text), 'Globs of the files to fetch. Default: all.'),
  exclude: optional(list(text), 'Globs of the files to leave out.'),
  readAhead: optional(flag, 'Read it into the page cache on entering service. Default false.'),
});

export const WarmUp = section({
  name: required(dnsLabel(63), "Names it in plans and reports. A group's warm-up replaces the cluster's of that name."),
  image: required(text, 'Its image, which the pool also holds.'),
  command: optional(list(text), "Default: the image's."),
  environment: optional(stringMap(text), 'Its variables.'),
  timeout: optional(duration, 'When it is killed. Default `20m`.'),
  hostPaths: optional(list(text), "The node's folders to mount, each at the same path."),
});
