import type { Loss } from '#core/api';
import { cell } from '../output.js';
import type { Difference } from './differences.js';
import { KINDS, labelOf, type Kind } from './kinds.js';
import type { Change } from './plan.js';

/** A change as it may be shown: with no key, and no value that could hold one. */
export interface ShownChange {
  readonly action: Change['action'];
  readonly kind: Kind;
  readonly name: string;
  readonly differences?: readonly { readonly member: string; readonly from?: unknown; readonly to?: unknown }[];
  readonly loss?: Loss;
}

export function shown(change: Change): ShownChange {
  const { action, kind, name, loss } = change;
  const censored = ({ path, from = null, to = null }: Difference) => ({
    member: path.join('.'),
    ...(!KINDS[kind].unshown?.includes(path[0]!) && { from, to }),
  });
  return {
    action,
    kind,
    name,
    ...(change.action === 'update' && { differences: change.differences.map(censored) }),
    ...(loss && { loss }),
  };
}

const SIGNS = { create: '+', update: '~', delete: '-' };
const VALUE_LENGTH = 100;

export function describeChange(change: ShownChange): string {
  const valueOf = (value: unknown) => (value === null ? 'none' : cell(value, VALUE_LENGTH));
  const details = (change.differences ?? []).map(
    ({ member, from, to }) =>
      `    ${cell(member)}${from === undefined ? ' changes' : `: ${valueOf(from)} -> ${valueOf(to)}`}`,
  );
  if (change.loss) details.push(`    drops ${change.loss.summary}`);
  return [`${SIGNS[change.action]} ${cell(labelOf(change))}`, ...details].join('\n');
}

export function tally(changes: readonly Change[], words: Record<Change['action'], string>): string {
  return Object.entries(words)
    .map(([action, word]) => [changes.filter((change) => change.action === action).length, word] as const)
    .flatMap(([count, word]) => (count > 0 ? `${count} ${word}` : []))
    .join(', ');
}
