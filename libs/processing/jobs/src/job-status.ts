import type { Counters, LateSender } from '#core/api';
import { groupBy, itemAt, plainText } from '#core/base';
import { COUNTER_NAMES, noCounts, type Failure } from '#languages/stream-sql';
import { arrivalOf } from './job.js';

/** What a task saves about itself with each checkpoint. */
export interface TaskStatus {
  readonly steps: readonly ({ readonly name: string } & Counters)[];
  readonly watermarkMs: number | null;
  /** The earliest time for which a row waits, or null if none does. The first release did not save it. */
  readonly dueMs?: number | null;
  /** By output, the time of the last row that time's passing has sent, in microseconds. */
  readonly lastRows?: readonly (readonly [output: string, time: number])[];
  /** Where each sender has its own timeline, this is the arrival time that it has come to. */
  readonly clockMs?: number | undefined;
  readonly stateBytes: number;
  readonly lastError: { readonly step: string; readonly reason: string; readonly arrivalMs: number } | null;
  readonly lateSenders: readonly LateSender[];
}

export const STATUS_KEY = 'status';
const SENDERS_NAMED = 100;

const joined = (a: LateSender, b: LateSender): LateSender => ({
  sender: a.sender,
  events: a.events + b.events,
  toleranceSeconds: Math.max(a.toleranceSeconds, b.toleranceSeconds),
});

/** A task's failures, summed up. */
export class Troubles {
  #lastError: TaskStatus['lastError'];
  /** The one that was late last comes last. */
  readonly #late: Map<string | null, LateSender>;

  constructor(earlier: TaskStatus | undefined) {
    this.#lastError = earlier?.lastError ?? null;
    this.#late = new Map(earlier?.lateSenders.map((late) => [late.sender, late]));
  }

  get status(): Pick<TaskStatus, 'lastError' | 'lateSenders'> {
    return { lastError: this.#lastError, lateSenders: [...this.#late.values()] };
  }

  /** `needed` is the tolerance that would have kept a late event, in microseconds. */
  note({ step, reason, cause, isLate, sender: name }: Failure, needed: number): void {
    this.#lastError = { step, reason: plainText(reason, 2000), arrivalMs: arrivalOf(cause) };
    if (!isLate) return;
    const sender = name === undefined ? null : plainText(name, 200);
    const earlier = this.#late.get(sender);
    const late = { sender, events: 1, toleranceSeconds: Math.ceil(needed / 1e6) };
    this.#late.delete(sender);
    this.#late.set(sender, earlier ? joined(earlier, late) : late);
    if (this.#late.size > SENDERS_NAMED) this.#late.delete(itemAt([...this.#late.keys()], 0));
  }
}

/** The status of a whole job, with a row for each of these steps. */
export function sumUp(steps: readonly string[], tasks: readonly TaskStatus[]): Omit<TaskStatus, 'watermarkMs'> {
  const counted = groupBy(
    tasks.flatMap(({ steps }) => steps),
    ({ name }) => name,
  );
  const totalOf = (name: string) => {
    const total = noCounts();
    for (const counters of counted.get(name) ?? [])
      for (const counter of COUNTER_NAMES) total[counter] += counters[counter];
    return { name, ...total };
  };
  const late = groupBy(
    tasks.flatMap(({ lateSenders }) => lateSenders),
    ({ sender }) => sender,
  );
  return {
    steps: steps.map(totalOf),
    stateBytes: tasks.reduce((sum, { stateBytes }) => sum + stateBytes, 0),
    lastError: tasks.flatMap(({ lastError }) => lastError ?? []).sort((a, b) => b.arrivalMs - a.arrivalMs)[0] ?? null,
    lateSenders: [...late.values()].map((alike) => alike.reduce(joined)).sort((a, b) => b.events - a.events),
  };
}
