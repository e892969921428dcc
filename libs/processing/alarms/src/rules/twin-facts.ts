import { getOrAdd } from '#core/base';
import { assertTwinTerm, type TwinValues } from '#devices/registry';
import type { Parsed, Term } from '#languages/hub-query';

/** Past this many, all are read anew, since the names in a stream's events may be endless. */
const MOST_KNOWN = 200_000;
const IDS_A_READ = 2000;
const NO_TWIN: readonly unknown[] = [];

export type ReadTwinValues = (terms: readonly Parsed<Term>[], ids: readonly string[]) => Promise<TwinValues[]>;

/** Keeps what the rules ask of each device's twin, and nothing else of it. */
export class TwinFacts {
  readonly #terms: Parsed<Term>[] = [];
  readonly #places = new Map<string, number>();
  readonly #known = new Map<string, { readonly values: readonly unknown[]; readonly readMs: number }>();
  readonly #wanted = new Set<string>();

  constructor(private readonly read: ReadTwinValues) {}

  /** Gives what finds the term's value for a device. All terms must be asked for before the first read. */
  ask(key: string, term: Parsed<Term>): (id: string) => unknown {
    assertTwinTerm(term);
    const place = getOrAdd(this.#places, key, () => this.#terms.push(term) - 1);
    return (id) => this.#known.get(id)?.values[place] ?? undefined;
  }

  /**
   * Tells whether it must be read. A twin that was read after an event's arrival is fresh enough for it, so a backlog reads
   * each twin once.
   */
  want(id: string, arrivalMs: number): boolean {
    const isStale = (this.#known.get(id)?.readMs ?? -Infinity) <= arrivalMs;
    if (isStale) this.#wanted.add(id);
    return isStale;
  }

  /** Makes room. It must not come between `want` and the use of the values. */
  trim(): void {
    if (this.#known.size > MOST_KNOWN) this.#known.clear();
  }

  async fetchWanted(nowMs: number): Promise<void> {
    await this.fetch([...this.#wanted], nowMs);
    this.#wanted.clear();
  }

  /** Gives those that exist and are enabled. */
  async fetch(ids: readonly string[], nowMs: number): Promise<Set<string>> {
    const enabled = new Set<string>();
    for (let start = 0; start < ids.length; start += IDS_A_READ) {
      const part = ids.slice(start, start + IDS_A_READ);
      const found = new Map((await this.read(this.#terms, part)).map((twin) => [twin.id, twin]));
      for (const id of part) this.#known.set(id, { values: found.get(id)?.values ?? NO_TWIN, readMs: nowMs });
      for (const { id, isEnabled } of found.values()) if (isEnabled) enabled.add(id);
    }
    return enabled;
  }
}
