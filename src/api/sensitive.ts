/** The fields of a manifest that may hold a secret. No error or notice quotes them. */

type Path = (string | number)[];

/** For each list, the fields of an entry. */
const SENSITIVE_LIST_FIELDS = new Map([
  ['additionalUserData', ['content']],
  ['fileAssets', ['content']],
  ['helmCharts', ['values']],
  ['hooks', ['manifest', 'execContainer']],
  ['warmUp', ['environment']],
]);
const SENSITIVE_SECTIONS = new Set(['configAdditions', 'configOverride', 'env', 'extraConfig']);

/** Also true for the list itself and its entries, where a secret ends up if it is indented wrongly. */
export function isSensitive(path: Path): boolean {
  return path.some((step, index) => {
    const field = path[index + 2];
    const fields = SENSITIVE_LIST_FIELDS.get(String(step));
    return fields ? field === undefined || fields.includes(String(field)) : SENSITIVE_SECTIONS.has(String(step));
  });
}

/** `TOKEN=abc` or `token:abc`, where a mapping was meant, is read as one key. This cuts such keys short. */
export function withoutSecretKeys(path: Path): Path {
  const start = path.findIndex(
    (step) => SENSITIVE_LIST_FIELDS.has(String(step)) || SENSITIVE_SECTIONS.has(String(step)),
  );
  // A key of config.toml may hold a host and its port.
  const value = path[start] === 'configAdditions' ? /(?<=[=\s])[^]+/ : /(?<=[=:\s])[^]+/;
  return path.map((step, index) =>
    start >= 0 && index > start && typeof step === 'string' ? step.replace(value, '...') : step,
  );
}

/** An address without the password or token that it may carry. */
export function withoutCredentials(text: string): string {
  return text.replace(/(?<=:\/\/)[^]*@/, '...@').replace(/(?<=:\/\/[^?]*\?)[^]+/, '...');
}

export const MASK = '(sensitive)';

/** Shorter text is more often an ordinary word, without which a message could not be understood. */
const MIN_SECRET_LENGTH = 8;

/** Another program's message, without any text that it quotes from `values`, as it is or in base64. */
export function withoutValues(message: string, values: unknown): string {
  const texts = [...listStrings(values)].filter(({ length }) => length >= MIN_SECRET_LENGTH);
  return texts
    .flatMap((text) => [text, JSON.stringify(text).slice(1, -1), Buffer.from(text).toString('base64')])
    .sort((a, b) => b.length - a.length)
    .reduce((rest, text) => rest.replaceAll(text, text.endsWith('\n') ? `${MASK}\n` : MASK), message);
}

function* listStrings(value: unknown): Generator<string> {
  if (typeof value === 'string') yield value;
  else if (typeof value === 'object' && value !== null)
    for (const child of Object.values(value)) yield* listStrings(child);
}
