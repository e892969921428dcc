// docs/internals/formats.md is the contract. A checkpoint holds pages as they are, so a change to where anything lies
// in them needs a new version there.
export const STATE_FORMAT = 4;

/** Null deletes the key. */
export type StateChange = readonly [key: string, value: Buffer | null];

/** Gives the values whose keys begin so, in order, and does not return until it has them. */
export type ReadNow = (prefix: string) => readonly Buffer[];

interface Changed {
  /** Gives the bytes that this earns for rewriting other regions, or takes from that. */
  save(changes: Map<string, Buffer | null>, mayRewrite: boolean): number;
}

/** Tells how one run's pages stand to its checkpoint: which have not been read from it, and what the next must write. */
export class Ledger {
  /** This is the size of all regions as they were last saved. */
  savedBytes = 0;
  /** This is about what has changed since. */
  changedBytes = 0;
  readonly changed = new Set<Changed>();
  /** The next checkpoint deletes these keys. */
  readonly obsolete: string[] = [];
  /** It is there while the run goes on without some of its regions. */
  readNow: ReadNow | undefined;
  readonly #taken = new Set<string>();

  /** The run's own pages are newer than what was saved of such a region. */
  hasTaken(prefix: string): boolean {
    return this.#taken.has(prefix);
  }

  /** Gives a region's saved values, unless the run has had them. Those that are not given are waited for. */
  take(prefix: string, given?: readonly Buffer[]): readonly Buffer[] {
    const values = given ?? (this.hasTaken(prefix) ? undefined : this.readNow?.(prefix));
    if (values) this.#taken.add(prefix);
    return values ?? [];
  }

  /** Every region has been taken. */
  endReading(): void {
    this.readNow = undefined;
    this.#taken.clear();
  }

  takeChanges(): StateChange[] {
    // A key that was given up may be written anew, and must then be listed once.
    const changes = new Map<string, Buffer | null>(this.obsolete.splice(0).map((key) => [key, null]));
    // Regions that change alike are due for rewriting together, so each checkpoint does only its share of that.
    let spareBytes = 0;
    for (const region of this.changed) spareBytes += region.save(changes, spareBytes >= 0);
    this.changed.clear();
    this.changedBytes = 0;
    return [...changes];
  }
}
