import { MASK, withoutValues } from './sensitive.js';

const KEY_EDGE = '[A-Z ]*PRIVATE KEY-----';
const SECRET_NAME =
  '(?:password|passwd|secret|token|credentials?|signature|auth|(?:api|access|secret|private)[_-]?key)';

/** Each masks all but its first group. */
const SHAPES = [
  new RegExp(`()-----BEGIN ${KEY_EDGE}[^]{0,8000}?-----END ${KEY_EDGE}`, 'g'),
  // The short last line of a key whose start was cut off.
  new RegExp(String.raw`(^|[^\w+/=])[\w+/=]+(?=[ |]+-----END ${KEY_EDGE})`, 'g'),
  // A proxy's login, and the query of a presigned address.
  /(:\/\/)[^\s/]+(?=@)/g,
  /(\bhttps?:\/\/[^\s?"']*\?)[^\s"']+/g,
  /(\b(?:Bearer|Basic) )(?![a-z]+(?:[\s,]|$))[\w.~+/=-]{8,}/g,
  new RegExp(String.raw`(${SECRET_NAME}(?:=|\\?" ?: ?))(?:\\?"[^"\n]*"|'[^'\n]*'|[^\s,&]+)`, 'gi'),
  // A flag's value, as a script under `set -x` prints it.
  new RegExp(String.raw`((?:^|\s)--[\w-]*${SECRET_NAME} )(?!-)(?:"[^"\n]*"|'[^'\n]*'|\S{8,})`, 'gi'),
  // After a bare colon there is more often a message, as in "cannot fetch the token: timeout".
  new RegExp(String.raw`(${SECRET_NAME}(?::| =) ?)(?=\S*\d)\S{6,}`, 'gi'),
  // kubelet quotes the whole of a container that it cannot start.
  /(\bEnv:\[\]EnvVar).*/g,
  /()\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|hf_\w{20,}|eyJ[\w-]{8,}\.[\w.-]+)/g,
  // Base64, such as an AWS key or a line of a private key. A hash in hex has no capitals.
  /(^|[^A-Za-z\d+/])(?=[A-Z\d+/]*[a-z])(?=[a-z\d+/]*[A-Z])(?=[A-Za-z/]*[\d+])[A-Za-z\d+/]{40,}=*/g,
];

/** Masks the known `secrets`, also line by line and percent-encoded, and whatever has the shape of a secret. */
export function redact(text: string, secrets: Iterable<string> = []): string {
  const values = [...secrets].flatMap((secret) => [
    secret,
    new URLSearchParams({ '': secret }).toString().slice(1),
    ...secret.split('\n').map((line) => line.trim()),
  ]);
  return SHAPES.reduce((rest, shape) => rest.replace(shape, `$1${MASK}`), withoutValues(text, [...new Set(values)]));
}
