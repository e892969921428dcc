import { HEAD } from '../rows/heads.js';
import type { Rows } from '../rows/rows.js';
import { Heap } from '../state/heap.js';
import { Pages, type Space } from '../state/pages.js';

/**
 * Time passes on timelines. As a rule all rows share one, whose number is 0. Where all that a query holds is keyed by
 * the sender, each sender's clock is a timeline of its own.
 */
export class Timelines {
  readonly agendas: Agenda[] = [];
  #watermarkOf: ((timeline: number) => number) | undefined;

  constructor(
    private readonly space: Space,
    readonly areOwn: boolean,
  ) {}

  of(rows: Rows, row: number): number {
    return this.areOwn ? rows.head(row, HEAD.sender) | 0 : 0;
  }

  get isPassing(): boolean {
    return this.#watermarkOf !== undefined;
  }

  hasPassed(timeline: number, time: number): boolean {
    return this.#watermarkOf !== undefined && time < this.#watermarkOf(timeline);
  }

  /** Until `stop`, what lies before its own timeline's watermark is due. */
  pass(watermarkOf: (timeline: number) => number): void {
    this.#watermarkOf = watermarkOf;
    for (const agenda of this.agendas) agenda.unpark();
  }

  stop(): void {
    this.#watermarkOf = undefined;
  }

  /** `firesAt` tells how far time must pass for something that is listed under a time. */
  newAgenda(firesAt: (time: number) => number = (time) => time): Agenda {
    const agenda = new Agenda(this.space, this, firesAt);
    this.agendas.push(agenda);
    return agenda;
  }
}

/** A parked entry is its time, order, item and timeline. */
const PARKED_SIZE = 4;

/** Lists what falls due, earliest first. What belongs to a timeline of its own is parked until that has passed it. */
export class Agenda {
  readonly heap: Heap;
  /** This is the earliest time that is parked. */
  parkedTime = Infinity;
  readonly #parked: Pages;
  #parkedCount = 0;

  constructor(
    space: Space,
    private readonly timelines: Timelines,
    private readonly firesAt: (time: number) => number,
  ) {
    this.heap = new Heap(space);
    this.#parked = new Pages(space);
  }

  add(time: number, order: number, item: number, timeline: number): void {
    const { timelines } = this;
    if (!timelines.areOwn || timelines.hasPassed(timeline, this.firesAt(time)))
      return this.heap.push(time, order, item);
    const { numbers } = this.#parked.memory;
    const at = this.#parked.toWrite(this.#parkedCount++ * PARKED_SIZE);
    numbers[at] = time;
    numbers[at + 1] = order;
    numbers[at + 2] = item;
    numbers[at + 3] = timeline;
    this.parkedTime = Math.min(this.parkedTime, time);
  }

  unpark(): void {
    const { numbers } = this.#parked.memory;
    const count = this.#parkedCount;
    this.#parkedCount = 0;
    this.parkedTime = Infinity;
    for (let place = 0; place < count; place++) {
      const at = this.#parked.toRead(place * PARKED_SIZE);
      this.add(numbers[at]!, numbers[at + 1]!, numbers[at + 2]!, numbers[at + 3]! | 0);
    }
  }
}
