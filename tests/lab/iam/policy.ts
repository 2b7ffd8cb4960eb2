import { notModelled } from '../front/errors.js';
import { matchesWildcard } from '../wildcard.js';

const equals = (wanted, value) => wanted === value;
const equalsIgnoringCase = (wanted, value) => wanted.toLowerCase() === value.toLowerCase();
const COMPARISONS = {
  StringEquals: equals,
  StringEqualsIgnoreCase: equalsIgnoringCase,
  StringLike: matchesWildcard,
  ArnEquals: matchesWildcard,
  ArnLike: matchesWildcard,
  Bool: equalsIgnoringCase,
};

/** Whether identity policies allow `{ action, resource, context }`: some statement allows it, and none denies it. */
export function allows(policies, { action, resource, context }) {
  const keys = new Map(Object.entries(context).map(([key, value]) => [key.toLowerCase(), value]));
  const effects = policies.flatMap((policy) => {
    // Variables came with this version. Before it, `${...}` is plain text.
    const expand = policy.Version === '2012-10-17' ? (text) => substitute(text, keys) : (text) => [text];
    return list(policy.Statement)
      .filter(({ Action, NotAction }) => names(Action, NotAction, action.toLowerCase(), (text) => [text.toLowerCase()]))
      .filter(({ Resource, NotResource }) => names(Resource, NotResource, resource, expand))
      .filter(({ Condition = {} }) => holds(Condition, keys, expand))
      .map(({ Effect }) => Effect);
  });
  return effects.includes('Allow') && !effects.includes('Deny');
}

function names(included, excluded, value, expand) {
  const patterns = list(included ?? excluded).flatMap(expand);
  return patterns.some((pattern) => matchesWildcard(pattern, value)) === (included !== undefined);
}

function holds(condition, keys, expand) {
  return Object.entries(condition).every(([operator, tests]) =>
    Object.entries(tests).every(([key, wanted]) =>
      passes(operator, list(wanted).map(String).flatMap(expand), list(keys.get(key.toLowerCase()))),
    ),
  );
}

function passes(operator, wanted, values) {
  if (operator === 'Null') return wanted.includes(String(values.length === 0));
  const [, quantifier, name, ifExists] = /^(?:(ForAllValues|ForAnyValue):)?(.*?)(IfExists)?$/.exec(operator);
  const negated = name.includes('Not');
  const compare = COMPARISONS[name.replace('Not', '')];
  if (!compare) throw notModelled(`the IAM condition operator ${operator}`);
  const matches = (value) => wanted.some((pattern) => compare(pattern, value)) !== negated;
  if (quantifier === 'ForAllValues') return values.every(matches);
  if (values.length === 0) return Boolean(ifExists) || (negated && !quantifier);
  return values.some(matches);
}

/** The text with its variables filled in, or nothing where one has no value. */
function substitute(text, keys) {
  const variable = /\$\{([^}]+)\}/g;
  const getKeyValue = (name) => keys.get(name.toLowerCase());
  if ([...text.matchAll(variable)].some(([, name]) => typeof getKeyValue(name) !== 'string')) return [];
  return [text.replace(variable, (_, name) => getKeyValue(name))];
}

function list(value) {
  return [value ?? []].flat();
}
