import type { HubClient } from '../hub-client.js';
import { countLoss } from '../losses.js';
import type { Kind } from './kinds.js';
import type { Change } from './plan.js';

const HOLDING_DATA: readonly Kind[] = ['stream', 'definition', 'group', 'processor', 'job', 'route'];

/** The same changes, each with its `loss` if it would drop anything that is stored. */
export async function withLosses(hub: HubClient, changes: readonly Change[]): Promise<Change[]> {
  const counted: Change[] = [];
  for (const change of changes) {
    const question = questionAbout(change);
    const loss = question && (await countLoss(hub, question));
    counted.push(loss?.summary ? { ...change, loss } : change);
  }
  return counted;
}

function questionAbout(change: Change) {
  const { kind, name } = change;
  if (change.action === 'delete') return HOLDING_DATA.includes(kind) ? { kind, name } : undefined;
  if (change.action === 'create') return undefined;
  if (kind === 'stream') return { kind, name, change: { retentionDays: change.state.retentionDays } };
  return kind === 'definition' ? { kind, name, change: change.body } : undefined;
}
