import path from 'node:path';
import { errorText, exactJson, plural, TidegateError } from '#core/base';
import { settingsFor } from '../define.js';
import { eventFile, readText } from '../files.js';
import type { HubClient } from '../hub-client.js';
import { demandConsent, type LossOptions } from '../losses.js';
import { say } from '../output.js';
import { planOf } from '../sql/query-options.js';
import { withLosses } from './count-losses.js';
import { describeChange, shown, tally } from './describe.js';
import { execute, type Halt } from './execute.js';
import { refusal, type Fault } from './faults.js';
import { faultsByHub } from './hub-checks.js';
import { parseHubFile, type HubFile, type Surroundings } from './hub-file.js';
import { readHubState } from './hub-state.js';
import { labelOf } from './kinds.js';
import { planChanges } from './plan.js';
import type { YamlSource } from './yaml-source.js';

export interface ApplyOptions extends LossOptions {
  readonly dryRun?: boolean;
  readonly prune?: boolean;
}

interface Origin extends Pick<YamlSource, 'lineOf'> {
  readonly name: string;
}

export interface ReadFile extends Origin {
  readonly content: HubFile;
}

/** Finds the faults that need no hub. */
export async function readHubFile(name: string): Promise<ReadFile> {
  // Slow to load, and most commands never need it.
  const { parseYaml } = await import('./yaml-source.js');
  const { value, lineOf } = parseYaml(readText(name), name);
  const parsed = parseHubFile(value, surroundingsOf(name));
  if ('faults' in parsed) throw refusalOf({ name, lineOf }, parsed.faults);
  return { name, lineOf, content: parsed.file };
}

const surroundingsOf = (hubFile: string): Surroundings => ({
  file: (given) => readText(path.resolve(path.dirname(hubFile), given)),
  formatOf: (given) => eventFile(path.resolve(path.dirname(hubFile), given), {}).format,
  variable(name) {
    const value = process.env[name];
    if (value) return value;
    throw new TidegateError(
      'setting.invalid',
      `The environment variable ${name} is ${value === '' ? 'empty' : 'not set'}.`,
    );
  },
});

function refusalOf({ name, lineOf }: Origin, faults: readonly Fault[]): TidegateError {
  const placed = faults.map(({ path, message }) => {
    const member = path.at(-1);
    return { line: lineOf(path), message: typeof member === 'string' ? `${member}: ${message}` : message };
  });
  return refusal(name, placed);
}

export async function applyFile(hub: HubClient, file: ReadFile, options: ApplyOptions): Promise<void> {
  const { json, dryRun = false, prune = false, allowLoss = false } = options;
  const [{ limits }, settings] = [await hub.address(), settingsFor(options)];
  const {
    changes: planned,
    unnamed,
    faults,
  } = planChanges(file.content, await readHubState(hub, file.content), {
    prune,
    planQuery: ({ query, timeZone, ignoreCase }) => planOf(query, { timeZone, ignoreCase }, settings),
  });
  // The hub would repeat what is known to be wrong with an entry.
  const faulty = new Set(faults.map(({ path }) => path.slice(0, 2).join()));
  const unjudged = planned.filter(
    (change) => change.action !== 'delete' && !faulty.has(change.path.slice(0, 2).join()),
  );
  const allFaults = [...faults, ...(await faultsByHub(hub, unjudged, limits))];
  if (allFaults.length > 0) throw refusalOf(file, allFaults);

  const changes = await withLosses(hub, planned);
  const losses = changes.flatMap(({ loss, ...change }) =>
    loss
      ? `${change.action === 'delete' ? 'Deleting' : 'Changing'} ${labelOf(change)} would drop ${loss.summary}.`
      : [],
  );
  const tell = json ? () => {} : say;
  if (changes.length > 0) tell(changes.map((change) => describeChange(shown(change))).join('\n'));
  if (!dryRun) await demandConsent(losses, options, 'If that is meant, run `tidegate apply --allow-loss`.');
  const halt = dryRun ? undefined : await execute(hub, changes, limits, allowLoss);
  if (halt) throw halted(file, halt, changes.length);

  if (changes.length === 0) tell(`Nothing changes: the hub is as ${file.name} says.`);
  else if (dryRun)
    tell(`${tally(changes, { create: 'to create', update: 'to change', delete: 'to delete' })}. Nothing was changed.`);
  else tell(`Applied ${file.name}: ${tally(changes, { create: 'created', update: 'changed', delete: 'deleted' })}.`);
  if (dryRun && losses.length > 0 && !allowLoss)
    tell('To drop what is stored needs --allow-loss, or a yes at a terminal.');
  if (unnamed.length > 0) {
    const some =
      unnamed.slice(0, 3).map(labelOf).join(', ') + (unnamed.length > 3 ? ` and ${unnamed.length - 3} more` : '');
    tell(`Not in the file, and left alone: ${some}. --prune deletes them.`);
  }
  if (json) say(exactJson({ applied: !dryRun, changes: changes.map(shown) }, '  '));
}

function halted({ name, lineOf }: Origin, { change, error, made }: Halt, total: number): TidegateError {
  const place = change.action === 'delete' ? name : `${name}:${lineOf(change.path)}`;
  return new TidegateError(
    error.code,
    `${place}: Cannot ${change.action} ${labelOf(change)}. ${errorText(error)}\nStopped after ${made} of ${plural(total, 'change')}. Apply the file again for the rest.`,
  );
}
