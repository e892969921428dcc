// Follows the registry: a rule of silence begins to wait for new devices, and every rule lets go of those that have left it.
import { devicesMatching } from '#devices/registry';
import type { Sql } from '#platform/postgres';
import { forget } from '../rules/doubts.js';
import type { TwinFacts } from '../rules/twin-facts.js';
import type { Watcher } from '../rules/watcher.js';
import type { WatchedRule } from '../rules/watches.js';

export interface Review {
  readonly sql: Sql;
  readonly facts: TwinFacts;
  readonly nowMs: number;
  /** Whether a device's events come to this task. */
  readonly isOwn: (deviceId: string) => boolean;
}

export interface Coverage {
  readonly rule: WatchedRule;
  readonly joined: readonly string[];
  readonly left: readonly string[];
}

/** It changes no rule's state, so events and timers can go on meanwhile. */
export async function readCoverage(watcher: Watcher, { sql, facts, nowMs, isOwn }: Review): Promise<Coverage[]> {
  const all: Coverage[] = [];
  for (const rule of watcher.rules) {
    const { slots, devices, doubts, judge } = rule;
    const watched = [...slots.values()].filter(({ watch, isSender }) => watch && (isSender || devices));
    const known = [...watched.map(({ subject }) => subject), ...doubts.lacking.map(([id]) => id)];
    const covered = rule.hasRoster
      ? (await devicesMatching(sql, devices)).map(({ id }) => id).filter(isOwn)
      : [...(await facts.fetch(known, nowMs))].filter(judge.covers);
    const staying = new Set(covered);
    const joined = rule.hasRoster ? covered.filter((id) => !slots.get(id)?.watch) : [];
    all.push({ rule, joined, left: known.filter((id) => !staying.has(id)) });
  }
  return all;
}

export function applyCoverage(watcher: Watcher, { rule, joined, left }: Coverage, nowMs: number): void {
  for (const id of joined) watcher.expect(rule, id, nowMs);
  for (const id of left) {
    const slot = rule.slots.get(id);
    if (slot) watcher.watches.release(slot, nowMs);
    if (forget(rule.doubts, id)) watcher.haveDoubtsChanged = true;
  }
}
