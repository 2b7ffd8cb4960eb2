/** The part of JSON Schema that kwarm reads back at run time, with its own keywords. */
export interface SchemaNode {
  type?: string | string[];
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  maxItems?: number;
  description?: string;
  required?: string[];
  properties?: Record<string, SchemaNode>;
  additionalProperties?: SchemaNode | false;
  items?: SchemaNode;
  /** Completes "must be ..." in an error. */
  expected?: string;
  /** Fields or values that kOps has and kwarm lacks, each with what is lost without it, and the way over. */
  lacks?: Record<string, string>;
  /** Wrong field names, and the right one for each. */
  instead?: Record<string, string>;
  /** Why the field has no effect, for a notice. */
  ignored?: string;
  /** The command-line flag that the field's value goes to. */
  flag?: string;
  /** The value is a quantity, and the flag takes a plain number. */
  isDecimal?: boolean;
  /** An empty mapping means something here, so a key with no value is ambiguous. */
  switchedOnWhenEmpty?: boolean;
}

/** kwarm's own keywords, which no validator or editor knows. */
export const OWN_KEYWORDS: string[] = [
  'expected',
  'flag',
  'ignored',
  'instead',
  'isDecimal',
  'lacks',
  'switchedOnWhenEmpty',
] satisfies (keyof SchemaNode)[];
