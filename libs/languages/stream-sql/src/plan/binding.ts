import { suggestion } from '#languages/syntax';
import { loadUserFunctions } from '../javascript/sandbox.js';
import type { UserFunctions } from '../javascript/user-functions.js';
import type { Alias, Plan } from './plan.js';

/** Gives what was given under an alias's name, in any letter case. */
export function given<Thing>(
  { name }: Pick<Alias, 'name'>,
  things: Readonly<Record<string, Thing>> = {},
): Thing | undefined {
  const entries = Object.entries(things);
  return (entries.find(([key]) => key === name) ??
    entries.find(([key]) => key.toLowerCase() === name.toLowerCase()))?.[1];
}

/** Gives the same, or throws at the alias's place in the query. `member` is where the caller must give it. */
export function bound<Thing>(
  { query }: Plan,
  alias: Alias,
  things: Readonly<Record<string, Thing>>,
  { what, member, remedy }: Record<'what' | 'member' | 'remedy', string>,
): Thing {
  const thing = given(alias, things);
  if (thing !== undefined) return thing;
  const problem = `There is no ${what} "${alias.name}".`;
  const slip = suggestion(alias.name, Object.keys(things));
  throw slip
    ? query.error(alias.span, problem + slip)
    : query.error(alias.span, problem, remedy, { member, subject: alias.name });
}

/** Gives the sandbox, if the plan needs one. */
export async function openFunctions(
  plan: Plan,
  sources: Readonly<Record<string, string>> = {},
): Promise<UserFunctions | undefined> {
  const lack = { what: 'function', member: 'functions', remedy: 'Give its source in "functions".' };
  const used = plan.functions.map((alias) => [alias.name, bound(plan, alias, sources, lack)] as const);
  return plan.needsSandbox ? loadUserFunctions(Object.fromEntries(used)) : undefined;
}
