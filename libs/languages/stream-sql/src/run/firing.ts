import { scratch } from '../rows/scratch.js';
import type { Holder, Stage } from './stage.js';

export interface HolderStage {
  readonly stage: Stage;
  readonly holder: Holder;
  /** These are the ids of the sources before it. */
  readonly sources: readonly string[];
}

interface Turn extends HolderStage {
  limit: number;
  /** These must not be overtaken, since they feed it or write to one of its outputs. */
  readonly others: { readonly turn: Turn; readonly isEarlier: boolean }[];
}

/** Fires holders a batch at a time, so that each output gets its rows in the order of their times. */
export class Firing {
  readonly #turns: readonly Turn[];

  /** Each comes after those that feed it. */
  constructor(holders: readonly HolderStage[]) {
    this.#turns = holders.map((each) => ({ ...each, limit: -Infinity, others: [] }));
    for (const [place, own] of this.#turns.entries()) {
      for (const [otherPlace, turn] of this.#turns.entries()) {
        const sharesOutput = turn.stage.outputs.some((output) => own.stage.outputs.includes(output));
        if (sharesOutput && !own.stage.holders.includes(turn.stage))
          own.others.push({ turn, isEarlier: otherPlace < place });
      }
    }
  }

  /** This is the earliest time at which any has something to do, or Infinity. */
  get due(): number {
    return Math.min(...this.#turns.map(({ holder }) => holder.due));
  }

  /** Fires only when something is due, so a window stays open until it is sent. False if it was cut short. */
  fireAll(watermarkOf: (source: string) => number, shouldPause: () => boolean): boolean {
    for (const turn of this.#turns) turn.limit = Math.min(...turn.sources.map(watermarkOf));
    // The last goes first, so that rows do not pile up between two holders.
    for (let turn; (turn = this.#turns.findLast((each) => each.holder.due < untilOf(each)));) {
      const { holder } = turn;
      const until = untilOf(turn);
      scratch.within(() => holder.fire(until));
      if (shouldPause()) return false;
    }
    return true;
  }
}

/** Times are whole microseconds. */
function untilOf({ limit, others }: Turn): number {
  let until = limit;
  for (const { turn, isEarlier } of others) {
    const { due } = turn.holder;
    if (due < turn.limit) until = Math.min(until, isEarlier ? due : due + 1);
  }
  return until;
}
