import type { Statement } from '../../api/statements.js';

/** The same permissions in fewer characters, since a role's inline policies share one small limit with the user's. */
export function compactStatements(statements: Statement[]): Statement[] {
  return mergeLists(mergeLists(statements, 'Action'), 'Resource');
}

/** Makes one statement of all that differ only in this field. */
function mergeLists(statements: Statement[], field: 'Action' | 'Resource'): Statement[] {
  const merged = new Map<string, Statement>();
  for (const statement of statements) {
    const key = JSON.stringify({ ...statement, [field]: undefined });
    const first = merged.get(key);
    const values = [first?.[field] ?? [], statement[field] ?? []].flat();
    merged.set(key, first ? { ...first, [field]: values.includes('*') ? '*' : [...new Set(values)] } : statement);
  }
  return [...merged.values()];
}
