import type { HubLimits } from '#core/api';
import { TidegateError } from '#core/base';
import { batchesOf } from '../batches.js';
import { sendEntries } from '../devices/bulk.js';
import type { HubClient } from '../hub-client.js';
import { isAgreed } from '../losses.js';
import { labelOf } from './kinds.js';
import type { Change } from './plan.js';
import { callsFor, entryFor } from './requests.js';

export interface Halt {
  readonly change: Change;
  readonly error: TidegateError;
  /** How many changes were made. */
  readonly made: number;
}

/** Makes the changes in order, and stops at one that the hub refuses. Their `loss` must have been agreed to. */
export async function execute(
  hub: HubClient,
  changes: readonly Change[],
  limits: HubLimits,
  allowLoss: boolean,
): Promise<Halt | undefined> {
  let made = 0;
  for (const step of stepsOf(changes, limits)) {
    const first = step[0]!;
    try {
      const refusals =
        first.kind === 'device' ? await sendEntries(hub, step.map(entryFor)) : await make(hub, first, allowLoss);
      made += step.length - refusals.length;
      const [refusal] = refusals;
      if (refusal)
        return { change: step[refusal.index]!, error: new TidegateError('device.invalid', refusal.reason), made };
    } catch (error) {
      if (error instanceof TidegateError) return { change: first, error, made };
      throw error;
    }
  }
  return undefined;
}

/** Devices in a row go together, and all else alone. */
function* stepsOf(changes: readonly Change[], limits: HubLimits): Generator<Change[]> {
  let devices: Change[] = [];
  for (const change of changes) {
    if (change.kind === 'device') {
      devices.push(change);
      continue;
    }
    yield* batchesOf(devices, entryFor, limits);
    devices = [];
    yield [change];
  }
  yield* batchesOf(devices, entryFor, limits);
}

async function make(hub: HubClient, change: Change, allowLoss: boolean): Promise<never[]> {
  for (const { method, path, body } of callsFor(change, allowLoss || Boolean(change.loss))) {
    await hub.call(method, path, { body }).catch(async (error: unknown) => {
      if (!(error instanceof TidegateError && error.code === 'job.conflict' && error.blame.member === 'state'))
        throw error;
      // Asked for only now, since a reset also drops state that the change could have kept.
      if (allowLoss || (await isAgreed(`${labelOf(change)}: ${error.message}`)))
        return hub.call(method, path, { body: { ...body, state: 'reset' } });
      throw new TidegateError(error.code, error.message, 'If that is meant, run `tidegate apply --allow-loss`.');
    });
  }
  return [];
}
