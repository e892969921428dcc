import { itemAt } from '#core/base';

/** A time, and the offset of each partition's first event from then on. */
export interface Cut {
  readonly ms: number;
  readonly offsets: readonly number[];
}

export const eventsBetween = (from: readonly number[], to: readonly number[]): number =>
  to.reduce((sum, offset, at) => sum + Math.max(0, offset - itemAt(from, at)), 0);

const MOST_GROWTH = 4;

/** Cuts the log between two cuts into portions of about `events`. Only one that arrived in a millisecond has twice that. */
export async function* cutsBetween(
  from: Cut,
  to: Cut,
  events: number,
  offsetsAt: (ms: number) => Promise<readonly number[]>,
): AsyncGenerator<Cut> {
  let last = from;
  let reachedMs = from.ms;
  let spanMs = Math.max(1, Math.ceil(((to.ms - from.ms) * events) / eventsBetween(from.offsets, to.offsets)));
  while (eventsBetween(last.offsets, to.offsets) > 0) {
    const ms = Math.min(to.ms, reachedMs + spanMs);
    const found = ms === to.ms ? to.offsets : await offsetsAt(ms);
    // A broker's clock can step back, and times are then out of order.
    const offsets = last.offsets.map((offset, at) =>
      Math.max(offset, Math.min(itemAt(found, at), itemAt(to.offsets, at))),
    );
    const count = eventsBetween(last.offsets, offsets);
    const triedMs = ms - reachedMs;
    spanMs = Math.max(1, Math.floor(triedMs * Math.min(MOST_GROWTH, events / count)));
    if (count > 2 * events && triedMs > 1) continue;
    reachedMs = ms;
    if (count > 0) yield (last = { ms, offsets });
  }
}
