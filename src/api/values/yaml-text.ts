import { Document, parse, visit } from 'yaml';
import { findInvisible } from './lookalikes.js';
import { isMapping } from './mapping.js';

// 1.1 readers such as kOps take an unquoted `no` or `on` for a boolean.
const OPTIONS = { lineWidth: 0, indentSeq: false, aliasDuplicateObjects: false, compat: 'yaml-1.1' };

/** Characters that control a terminal, end a line in YAML 1.1, or are lost when the file is read again. */
const UNSAFE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069\ufeff]/g;

const CACHE_SIZE = 256;
const texts = new Map<string, string>();
const document: Document = new Document(null, OPTIONS);

/**
 * Formats JSON data as YAML. This is a plan's largest cost, and groups share most fields, so each field's text is
 * cached.
 */
export function yamlText(value: object): string {
  const fields = isMapping(value) ? Object.entries(value).filter(([, field]) => field !== undefined) : [];
  return fields.length === 0
    ? stringifyCached(value)
    : fields.map(([key, field]) => stringifyCached({ [key]: field })).join('');
}

/** A scalar on one line, for a template that would put the text into YAML as it is. */
export function quoteForYaml(text: string): string {
  return escapeUnsafe(JSON.stringify(text));
}

/** Undefined for text that is not YAML. */
export function tryParseYaml(text: string): unknown {
  try {
    return parse(text, { logLevel: 'error' });
  } catch {
    return undefined;
  }
}

function stringifyCached(value: object): string {
  const json = JSON.stringify(value);
  const text = texts.get(json) ?? stringifyYaml(value, json.search(UNSAFE) >= 0 || findInvisible(json) !== undefined);
  // Reinserted, so that the first key is always the least recently used.
  texts.delete(json);
  texts.set(json, text);
  if (texts.size > CACHE_SIZE) texts.delete(texts.keys().next().value ?? '');
  return text;
}

/**
 * kwarm rejects an invisible character in unquoted text as a typo. Multi-line text is never written as a plain scalar.
 */
function needsQuotes(text: string): boolean {
  return text.search(UNSAFE) >= 0 || (!text.includes('\n') && findInvisible(text) !== undefined);
}

function stringifyYaml(value: object, unsafe: boolean): string {
  document.contents = document.createNode(value, OPTIONS);
  if (!unsafe) return document.toString(OPTIONS);
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'string' && needsQuotes(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return escapeUnsafe(document.toString(OPTIONS));
}

function escapeUnsafe(text: string): string {
  return text.replaceAll(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
