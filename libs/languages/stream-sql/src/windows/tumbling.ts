import type { Row } from '../run/row.js';
import type { Holder } from '../run/stage.js';
import type { Grouping } from './grouping.js';

export class TumblingWindow implements Holder {
  constructor(private readonly grouping: Grouping) {}

  get digester(): Grouping {
    return this.grouping;
  }

  get due(): number {
    return this.grouping.waiting.due;
  }

  accept(row: Row): void {
    this.grouping.add(row);
  }

  fire(end: number): void {
    this.grouping.close(this.grouping.waiting.take(end)!, end);
  }
}
