import { Source } from '../operators/source.js';
import type { Rows, Selection } from '../rows/rows.js';
import type { Holder, Stage } from './stage.js';

/** A file or a preview ends. What a stage carries on by itself must then stop, since nothing is known of later times. */
export class InputEnd {
  readonly #sources: Source[] = [];
  readonly #holders: Holder[] = [];
  #latest: number;

  constructor(stage: Stage) {
    this.#latest = stage.run.state.open(stage.nameOf('latest'), (): number => this.#latest).saved ?? -Infinity;
  }

  /** This is the latest time of the sources' rows and the stage's own, or Infinity while more may come. */
  get time(): number {
    const isReached =
      this.#sources.every(({ isEnded }) => isEnded) && this.#holders.every(({ due }) => due === Infinity);
    return isReached ? this.#latest : Infinity;
  }

  /** Takes all the stages before its own. */
  follow(stages: readonly Stage[]): void {
    for (const { operator, isHolder } of stages) {
      if (isHolder) this.#holders.push(operator as Holder);
      if (!(operator instanceof Source)) continue;
      this.#sources.push(operator);
      operator.watchers.push(this);
    }
  }

  note(rows: Rows, selection: Selection): void {
    for (const row of selection) this.#latest = Math.max(this.#latest, rows.timeAt(row));
  }
}
