import { devicesMatching } from '#devices/registry';
import type { Sql } from '#platform/postgres';
import { forget } from '../rules/doubts.js';
import type { TwinFacts } from '../rules/twin-facts.js';
import type { WatchedRule, Watcher } from '../rules/watcher.js';

export interface Review {
  readonly sql: Sql;
  readonly facts: TwinFacts;
  readonly nowMs: number;
  /** Whether each event comes from a registered device. */
  readonly isOfDevices: boolean;
  /** Whether a device's events come to this task. */
  readonly isOwn: (deviceId: string) => boolean;
}

/** Follows the registry: a rule of silence begins to wait for new devices, and every rule lets go of those that have left it. */
export async function reviewCoverage(watcher: Watcher, review: Review): Promise<void> {
  for (const rule of watcher.rules) {
    if (!rule.devices && !review.isOfDevices) continue;
    const covered = rule.hasRoster ? await listed(rule, review) : await stillCovered(rule, review);
    for (const slot of rule.slots.values())
      if (slot.watch && !covered.has(slot.subject)) watcher.release(slot, review.nowMs);
    for (const [id] of [...rule.doubts.lacking])
      if (!covered.has(id) && forget(rule.doubts, id)) watcher.haveDoubtsChanged = true;
    if (rule.hasRoster) for (const id of covered) watcher.expect(rule, id, review.nowMs);
  }
}

async function listed({ devices }: WatchedRule, { sql, isOwn }: Review): Promise<Set<string>> {
  return new Set((await devicesMatching(sql, devices)).map(({ id }) => id).filter(isOwn));
}

async function stillCovered({ slots, doubts, judge }: WatchedRule, { facts, nowMs }: Review): Promise<Set<string>> {
  const enabled = await facts.fetch([...slots.keys(), ...doubts.lacking.map(([id]) => id)], nowMs);
  return new Set([...enabled].filter(judge.covers));
}
