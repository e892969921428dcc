import { must } from '#core/base';
import { GroupedWindow } from './grouping.js';

export class TumblingWindow extends GroupedWindow {
  get due(): number {
    return this.grouping.waiting.due;
  }

  fire(end: number): void {
    this.grouping.close(must(this.grouping.waiting.take(end), 'a window fires only when parts are due'), end);
  }
}
