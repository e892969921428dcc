import { must } from '#core/base';

/** These are things that fall due, gathered by their time. */
export class Agenda<Slot> {
  readonly #slots = new Map<number, Slot>();
  /** This is a binary heap. */
  readonly #times: number[] = [];
  /** Row after row asks for the same slot. */
  #last: { readonly time: number; readonly slot: Slot } | undefined;

  constructor(private readonly newSlot: () => Slot) {}

  /** Gives the earliest time that has a slot. */
  get due(): number {
    return this.#times[0] ?? Infinity;
  }

  at(time: number): Slot {
    if (this.#last?.time !== time) this.#last = { time, slot: this.#slots.get(time) ?? this.#add(time) };
    return this.#last.slot;
  }

  #add(time: number): Slot {
    const slot = this.newSlot();
    this.#slots.set(time, slot);
    const times = this.#times;
    let place = times.length;
    for (let parent; place > 0 && times[(parent = (place - 1) >> 1)]! > time; place = parent)
      times[place] = times[parent]!;
    times[place] = time;
    return slot;
  }

  /** Takes out the earliest slot, if it is due by then. */
  take(by: number): Slot | undefined {
    const { due } = this;
    if (due > by || due === Infinity) return undefined;
    const times = this.#times;
    const moved = must(times.pop(), 'a time that is due is in the heap');
    let place = 0;
    for (let child = 1; child < times.length; place = child, child = 2 * child + 1) {
      if (child + 1 < times.length && times[child + 1]! < times[child]!) child++;
      if (times[child]! >= moved) break;
      times[place] = times[child]!;
    }
    if (times.length > 0) times[place] = moved;
    const slot = this.#slots.get(due);
    this.#slots.delete(due);
    this.#last = undefined;
    return slot;
  }
}
