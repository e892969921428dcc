import { refusal, type HubFile } from '#clients/files';
import { labelOf, type ApplyRequest, type ApplyResult, type HubClient, type PlannedChange } from '#core/api';
import { exactJson, plural, TidegateError } from '#core/base';
import { demandConsent, type LossOptions } from '../losses.js';
import { cell, say } from '../output.js';

export interface ApplyOptions extends LossOptions {
  readonly json?: boolean;
  readonly dryRun?: boolean;
  readonly prune?: boolean;
}

const SIGNS = { create: '+', update: '~', delete: '-' };
const VALUE_LENGTH = 100;
const UNNAMED_SHOWN = 3;

export async function applyFile(hub: HubClient, file: HubFile, options: ApplyOptions): Promise<void> {
  const { json, dryRun, prune } = options;
  const tell = json ? () => {} : say;
  const send = (allowLoss: ApplyRequest['allowLoss'] | undefined) =>
    hub.call('POST /api/apply', { body: { file: file.sections, dryRun, prune, allowLoss } }).catch((error: unknown) => {
      const faults = error instanceof TidegateError && error.code === 'file.invalid' && error.blame.faults;
      throw faults
        ? refusal(faults.map(({ member, message }) => file.place({ path: member.split('.'), message })))
        : error;
    });

  let result = await send(options.allowLoss);
  if (result.changes.length > 0) tell(result.changes.map(describeChange).join('\n'));
  // Only the losses that the person has seen are allowed, so one that comes meanwhile is asked about too.
  while (!result.applied && !dryRun) {
    const lossy = result.changes.filter(({ loss }) => loss);
    await demandConsent(lossy.map(describeLoss), options, 'If that is meant, run `tidegate apply --allow-loss`.');
    result = await send(lossy.map(labelOf));
  }
  say(json ? exactJson({ applied: result.applied, changes: result.changes }, '  ') : summaryOf(result, file, options));
}

function describeChange(change: PlannedChange): string {
  const valueOf = (value: unknown) => (value === null ? 'none' : cell(value, VALUE_LENGTH));
  const details = (change.differences ?? []).map(
    ({ member, from, to }) =>
      `    ${cell(member)}${from === undefined ? ' changes' : `: ${valueOf(from)} -> ${valueOf(to)}`}`,
  );
  if (change.loss) details.push(`    drops ${change.loss.summary}`);
  return [`${SIGNS[change.action]} ${cell(labelOf(change))}`, ...details].join('\n');
}

const describeLoss = (change: PlannedChange) =>
  `${change.action === 'delete' ? 'Deleting' : 'Changing'} ${labelOf(change)} would drop ${change.loss?.summary}.`;

function summaryOf({ applied, changes, unnamed }: ApplyResult, file: HubFile, { allowLoss }: ApplyOptions): string {
  const tally = (words: Record<PlannedChange['action'], string>) =>
    Object.entries(words)
      .map(([action, word]) => ({ word, count: changes.filter((change) => change.action === action).length }))
      .flatMap(({ word, count }) => (count > 0 ? `${count} ${word}` : []))
      .join(', ');
  const outcome = applied
    ? `Applied ${file.name}: ${tally({ create: 'created', update: 'changed', delete: 'deleted' })}.`
    : `${tally({ create: 'to create', update: 'to change', delete: 'to delete' })}. Nothing was changed.`;
  const lines = [changes.length > 0 ? outcome : `Nothing changes: the hub is as ${file.name} says.`];
  if (!applied && !allowLoss && changes.some(({ loss }) => loss))
    lines.push('To drop what is stored needs --allow-loss, or a yes at a terminal.');
  if (unnamed.length > 0) {
    const more = unnamed.length > UNNAMED_SHOWN ? ` and ${unnamed.length - UNNAMED_SHOWN} more` : '';
    lines.push(
      `Not in the file, and left alone: ${unnamed.slice(0, UNNAMED_SHOWN).map(labelOf).join(', ')}${more}. --prune deletes them.`,
    );
  }
  if (file.keptSecrets > 0) lines.push(`Not set, and left as on the hub: ${plural(file.keptSecrets, 'secret')}.`);
  return lines.join('\n');
}
