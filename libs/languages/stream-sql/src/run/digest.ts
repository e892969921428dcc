import type { Counters } from '#core/api';
import { itemAt } from '#core/base';
import { COUNTER_NAMES, noCounts } from './sink.js';
import type { Stage } from './stage.js';

/** This is what some events have done to a run of the first phase. It fits any run of the same plan. */
export interface Digest {
  /** These are listed by stage. */
  readonly entries: readonly (readonly unknown[])[];
  /** These are listed by step. */
  readonly counters: readonly Counters[];
}

const countersOf = (stages: readonly Stage[]) => [...new Set(stages.map(({ counters }) => counters))];

export function takeDigest(stages: readonly Stage[]): Digest {
  const counters = countersOf(stages).map((own) => {
    const taken = { ...own };
    Object.assign(own, noCounts());
    return taken;
  });
  return { entries: stages.map(({ operator }) => operator.digester?.takeDigest?.() ?? []), counters };
}

export function mergeDigest(stages: readonly Stage[], { entries, counters }: Digest): boolean {
  const digesters = stages.map(({ operator }) => operator.digester);
  if (digesters.some((digester, at) => digester?.isLate?.(itemAt(entries, at)))) return false;
  digesters.forEach((digester, at) => digester?.merge?.(itemAt(entries, at)));
  for (const [at, own] of countersOf(stages).entries())
    for (const name of COUNTER_NAMES) own[name] += itemAt(counters, at)[name];
  return true;
}
