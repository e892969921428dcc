// This is what a reader has learnt of a stream's events, which mostly have the same members in the same order.
import type { Shape } from './record.js';
import type { Value } from './value.js';
import { ByteRun, WORD } from './words.js';

const MOST_FOLLOWERS = 8;
const MOST_BLANKS = 64;
const LONGEST_RUN = 128;

/** Gives nothing for bytes that are too few or too many to be worth knowing again. */
export const runOf = (view: DataView, start: number, end: number): ByteRun | undefined =>
  end - start >= WORD && end - start <= LONGEST_RUN ? new ByteRun(view, start, end) : undefined;

/** These are the members that have come next at one point in a record. */
export class Followers {
  readonly #members: Member[] = [];

  /** Finds the one that is written at `start`. */
  find(view: DataView, start: number, end: number): Member | undefined {
    const members = this.#members;
    for (let index = 0; index < members.length; index++)
      if (members[index]!.label?.isAt(view, start, end)) return members[index];
    return undefined;
  }

  add(member: Member): void {
    if (member.label && this.#members.length < MOST_FOLLOWERS) this.#members.push(member);
  }
}

/** These are the records at one place in the events. */
export class Layout {
  readonly firsts = new Followers();
  /** These have labels that begin with a comma. However members come and go, each is learnt once. */
  readonly laters = new Map<string, Member>();
  /** This is copied for a record's values. V8 would convert an empty array once for each kind of value. */
  readonly #blanks: Value[] = [];

  constructor(
    readonly isKept: boolean,
    /** Names are in lower case. Without it, all fields are built. */
    private readonly wanted?: ReadonlySet<string>,
  ) {}

  /** A literal takes a fraction of the time of a copy. */
  newValues(): Value[] {
    const { length } = this.#blanks;
    return length <= 1 ? [null] : length <= 4 ? [null, null, null, null] : this.#blanks.slice();
  }

  /** It is called after a record with so many values. */
  makeRoomFor(count: number): void {
    while (this.#blanks.length < Math.min(count, MOST_BLANKS)) this.#blanks.push(null);
  }

  newMember(name: string, label: ByteRun | undefined): Member {
    const isKept = this.isKept && (this.wanted?.has(name.toLowerCase()) ?? true);
    return new Member(name, label, isKept);
  }
}

export class Member {
  readonly followers = new Followers();
  /** This holds until its value is seen to be anything but one text. */
  isConstant: boolean;
  constant: { readonly written: ByteRun; readonly value: Value } | undefined;
  #inner: Layout | undefined;
  #shapeBefore: Shape | undefined;
  #shape: Shape | undefined;

  constructor(
    private readonly name: string,
    /** This is all from the value before it, or from the brace, up to its colon. */
    readonly label: ByteRun | undefined,
    readonly isKept: boolean,
  ) {
    this.isConstant = label !== undefined;
  }

  /** Gives the layout of any record in its value. */
  get inner(): Layout {
    return (this.#inner ??= new Layout(this.isKept));
  }

  /** Gives the same as the last time, if the members before it are. */
  shapeAfter(before: Shape): Shape {
    if (!this.#shape || before !== this.#shapeBefore) this.#shape = (this.#shapeBefore = before).with(this.name);
    return this.#shape;
  }
}
