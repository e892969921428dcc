import type { Counters } from '#core/api';
import type { Rows, Selection } from '../rows/rows.js';

export type Side = 'left' | 'right';

interface Taker {
  readonly id: string;
  readonly outputs: readonly string[];
  readonly counters: Counters;
  readonly isHolder: boolean;
  readonly readers: Fork;
  take(rows: Rows, selection: Selection, side: Side): void;
}

/** Hands rows to all that read them. */
export class Fork {
  /** This is the output that the rows were written to on their way here. */
  output: string | undefined;
  readonly #readers: { readonly stage: Taker; readonly side: Side }[] = [];
  #ends: ReadonlySet<string> | undefined;
  #rejoins = false;

  add(stage: Taker, side: Side): void {
    this.#readers.push({ stage, side });
  }

  /** Where its ways meet again, each row takes all of them before the next, so that no order depends on batches. */
  send(rows: Rows, selection: Selection, from: Counters | undefined, onlyFor: readonly string[] | undefined): void {
    if (selection.length === 0) return;
    this.#findEnds();
    const wanted = ({ outputs }: Taker) => !onlyFor || outputs.some((output) => onlyFor.includes(output));
    for (const part of this.#rejoins ? selection.map((row) => [row]) : [selection]) {
      for (const { stage, side } of this.#readers) {
        if (!wanted(stage)) continue;
        if (stage.counters !== from) stage.counters.in += part.length;
        stage.take(rows, part, side);
      }
    }
  }

  /** Gives the outputs and the sides of holders that its rows reach without waiting. */
  #findEnds(): ReadonlySet<string> {
    if (this.#ends) return this.#ends;
    const ends = this.#readers.flatMap(({ stage, side }) =>
      stage.isHolder ? [`${side} of ${stage.id}`] : [...stage.readers.#findEnds()],
    );
    const own = new Set(ends);
    this.#rejoins = own.size < ends.length;
    if (this.output !== undefined) own.add(`output ${this.output}`);
    return (this.#ends = own);
  }
}
