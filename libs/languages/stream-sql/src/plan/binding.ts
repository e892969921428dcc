import { suggestion } from '#languages/syntax';
import { loadUserFunctions } from '../javascript/sandbox.js';
import type { UserFunctions } from '../javascript/user-functions.js';
import type { Alias, Plan } from './plan.js';

/** What was given under an alias's name, in any letter case. */
export function given<Thing>(
  { name }: Pick<Alias, 'name'>,
  things: Readonly<Record<string, Thing>> = {},
): Thing | undefined {
  const entries = Object.entries(things);
  return (entries.find(([key]) => key === name) ??
    entries.find(([key]) => key.toLowerCase() === name.toLowerCase()))?.[1];
}

/** The same, or an error at the alias's place in the query. */
export function bound<Thing>(
  { query }: Plan,
  alias: Alias,
  things: Readonly<Record<string, Thing>>,
  what: string,
  remedy: string,
): Thing {
  const thing = given(alias, things);
  if (thing !== undefined) return thing;
  throw query.error(
    alias.span,
    `There is no ${what} "${alias.name}".${suggestion(alias.name, Object.keys(things)) || ` ${remedy}`}`,
  );
}

/** The sandbox, if the plan needs one. */
export async function openFunctions(
  plan: Plan,
  sources: Readonly<Record<string, string>> = {},
): Promise<UserFunctions | undefined> {
  const remedy = (name: string) => `Give its source in "functions" (--function ${name}=FILE).`;
  const used = plan.functions.map(
    (alias) => [alias.name, bound(plan, alias, sources, 'function', remedy(alias.name))] as const,
  );
  return plan.needsSandbox ? loadUserFunctions(Object.fromEntries(used)) : undefined;
}
