import { HEAD } from '../rows/heads.js';
import type { Rows } from '../rows/rows.js';
import { Heap } from '../state/heap.js';
import type { Pages } from '../state/pages.js';
import type { Stores } from '../state/store.js';

/**
 * Time passes on timelines. As a rule all rows share one, whose number is 0. Where all that a query holds is keyed by
 * the sender, each sender's clock is a timeline of its own.
 */
export class Timelines {
  readonly agendas: Agenda[] = [];
  #watermarkOf: ((timeline: number) => number) | undefined;

  constructor(
    private readonly stores: Stores,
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
  newAgenda(name: string, firesAt: (time: number) => number = (time) => time): Agenda {
    const agenda = new Agenda(this.stores, name, this, firesAt);
    this.agendas.push(agenda);
    return agenda;
  }
}

/** A parked entry is its time, order, item and timeline. One that has left has the time Infinity. */
const PARKED_SIZE = 4;

type Summary = readonly [parkedTime: number, end: number, left: number];

/** Lists what falls due, earliest first. What belongs to a timeline of its own is parked until that has passed it. */
export class Agenda {
  readonly heap: Heap;
  /** This is the earliest time that is parked. */
  parkedTime: number;
  readonly #parked: Pages;
  #end: number;
  /** So many entries have left their places. */
  #left: number;

  constructor(
    stores: Stores,
    name: string,
    private readonly timelines: Timelines,
    private readonly firesAt: (time: number) => number,
  ) {
    this.heap = new Heap(stores, name);
    const store = stores.open(`${name}.parked`, (mayClear) => this.#save(mayClear));
    this.#parked = store.pages(0);
    [this.parkedTime, this.#end, this.#left] = store.saved ?? [Infinity, 0, 0];
  }

  add(time: number, order: number, item: number, timeline: number): void {
    const { timelines } = this;
    if (!timelines.areOwn || timelines.hasPassed(timeline, this.firesAt(time))) this.heap.push(time, order, item);
    else this.#park(time, order, item, timeline);
  }

  /** A checkpoint must write each entry that moves, so they close up only when most places are empty. */
  unpark(): void {
    const parked = this.#parked;
    const { numbers } = parked.memory;
    const end = this.#end;
    const closesUp = 2 * this.#left > end;
    if (closesUp) this.#end = this.#left = 0;
    this.parkedTime = Infinity;
    for (let place = 0; place < end; place++) {
      const at = parked.toRead(place * PARKED_SIZE);
      const time = numbers[at]!;
      const order = numbers[at + 1]!;
      const item = numbers[at + 2]!;
      const timeline = numbers[at + 3]! | 0;
      if (time === Infinity) continue;
      if (closesUp) this.add(time, order, item, timeline);
      else if (this.timelines.hasPassed(timeline, this.firesAt(time))) {
        this.heap.push(time, order, item);
        parked.set(place * PARKED_SIZE, Infinity);
        this.#left++;
      } else this.parkedTime = Math.min(this.parkedTime, time);
    }
    if (this.#left === this.#end) this.#end = this.#left = 0;
  }

  #park(time: number, order: number, item: number, timeline: number): void {
    const { numbers } = this.#parked.memory;
    const at = this.#parked.toWrite(this.#end++ * PARKED_SIZE);
    numbers[at] = time;
    numbers[at + 1] = order;
    numbers[at + 2] = item;
    numbers[at + 3] = timeline;
    this.parkedTime = Math.min(this.parkedTime, time);
  }

  #save(mayClear: boolean): Summary | undefined {
    if (this.#end > 0) return [this.parkedTime, this.#end, this.#left];
    if (mayClear) this.#parked.clear();
    return undefined;
  }
}
