import { setImmediate } from 'node:timers/promises';
import { itemAt, lastOf, must } from '#core/base';
import type { Slice } from '#core/events';
import { encode, Engine, hasOwnTimes, type Failure, type Plan } from '#languages/stream-sql';
import { isMuted } from '#streams/leases';
import { policyOf } from '../job.js';
import type { Reading } from '../job-binder.js';
import { Lane, nextArrival } from '../running/arrivals.js';
import { QueryInputs } from '../running/query-inputs.js';
import { EVENTS_A_LOOK } from '../running/turns.js';
import { DIGEST_WAIT_MS, type Portion, type Range, type Section } from './portion.js';

/** These bound the memory of a section, and the time for which the task merges it. */
const SECTION = { bytes: 32 * 1024 * 1024, entries: 40_000, failures: 5000 };
/** Past these, the task would read the events as quickly as their digest. */
const DIGEST = { length: 16 * 1024 * 1024, entriesAnEvent: 0.5, freeEntries: 20_000 };

/** Far shorter than a task's, so that one which merges in this process keeps up with the digests. */
const DIGESTING_TURN_MS = 1;

export interface FirstPhaseSetup {
  readonly plan: Plan;
  readonly readings: readonly Reading[];
  readonly maxJsonDepth: number;
  readonly slicesOf: (range: Range) => AsyncIterator<Slice>;
}

interface OpenSection {
  readonly arrivalMs: number;
  readonly endMs: number;
  events: number;
  bytes: number;
  readonly failures: Failure[];
}

/** One range's events, fetched when they are asked for. */
class RangeLane extends Lane {
  firstSequences: Record<string, number> = {};
  readonly #met = new Set<string>();
  readonly #fetched: Slice[] = [];

  constructor(
    private readonly range: Range,
    private readonly slices: AsyncIterator<Slice>,
  ) {
    super({ ...range, origins: {} }, () => this.#fetched.pop());
  }

  async fetch(): Promise<void> {
    while (!this.next && this.completeMs < Infinity) {
      const next = await this.slices.next();
      if (next.done) this.completeMs = Infinity;
      else if (next.value.gap) throw new Error(`${this.range.stream} no longer holds the events.`);
      else this.#fetched.push(next.value);
    }
  }

  override take(end: number): void {
    const { origin, sequences, start } = must(this.next, 'only a lane with events is taken from');
    if (origin !== undefined && !this.#met.has(origin)) {
      this.#met.add(origin);
      this.firstSequences[origin] = itemAt(sequences, start);
    }
    super.take(end);
  }

  takeReached(): Section['reached'][number] {
    const { firstSequences, position } = this;
    this.firstSequences = {};
    return { offset: position.offset, origins: position.origins, firstSequences };
  }
}

/** Runs a query up to its windows over one portion, in the order in which the task would read it. */
export class FirstPhase {
  readonly #engine: Engine;
  readonly #inputs: QueryInputs;
  readonly #lanes: readonly RangeLane[];
  /** Watermarks are computed at whole seconds of arrival, so no section may span one. */
  readonly #sectionMs: number;
  readonly #lines: string[] = [];
  readonly #total = { events: 0, entries: 0, length: 0 };
  #section: OpenSection | undefined;

  constructor(
    private readonly portion: Portion,
    { plan, readings, maxJsonDepth, slicesOf }: FirstPhaseSetup,
  ) {
    const fail = (failure: Failure) =>
      void must(this.#section, 'events fail within a section').failures.push({ ...failure, values: [] });
    const options = { policy: policyOf(portion.terms), salt: `${portion.groupId}`, isFirstPhase: true };
    this.#engine = new Engine(plan, { ...options, sink: { write() {}, fail } });
    this.#inputs = new QueryInputs(plan, readings, this.#engine, maxJsonDepth);
    this.#lanes = portion.ranges.map((range) => new RangeLane(range, slicesOf(range)));
    this.#sectionMs = hasOwnTimes(plan) ? 1000 : Number.MAX_SAFE_INTEGER;
  }

  /** A section to a line. It stops short where going on is not worth it, and the task reads the rest itself. */
  async digest(signal: AbortSignal): Promise<string> {
    for (const endMs = performance.now() + DIGEST_WAIT_MS; this.#isWorthIt && performance.now() < endMs;) {
      await Promise.all([setImmediate(), ...this.#lanes.map((lane) => lane.fetch())]);
      signal.throwIfAborted();
      if (this.#lanes.every(({ next }) => !next)) break;
      this.#work();
    }
    this.#endSection();
    return this.#lines.join('\n');
  }

  get #isWorthIt(): boolean {
    const { events, entries, length } = this.#total;
    return length < DIGEST.length && entries < DIGEST.freeEntries + events * DIGEST.entriesAnEvent;
  }

  #work(): void {
    const endMs = performance.now() + DIGESTING_TURN_MS;
    let rows = 0;
    const shouldBreakOff = () => ++rows % EVENTS_A_LOOK === 0 && performance.now() > endMs;
    for (let lane; this.#isWorthIt && typeof (lane = nextArrival(this.#lanes)) !== 'number';) {
      const { arrivalMs } = must(lane.next, 'the chosen lane has events');
      const section = this.#sectionAt(arrivalMs);
      for (let block = lane.next; block?.arrivalMs === arrivalMs; block = lane.next) {
        const reached = this.#inputs.push(block, isMuted(block.isHistory, this.portion), shouldBreakOff);
        section.bytes += itemAt(block.bodyEnds, reached - 1) - itemAt(block.bodyStarts, block.start);
        section.events += reached - block.start;
        lane.take(reached);
        if (performance.now() > endMs) return;
      }
    }
  }

  #sectionAt(arrivalMs: number): OpenSection {
    const open = this.#section;
    if (open && (arrivalMs >= open.endMs || this.#isFull(open))) this.#endSection();
    const endMs = (Math.floor(arrivalMs / this.#sectionMs) + 1) * this.#sectionMs;
    return (this.#section ??= { arrivalMs, endMs, events: 0, bytes: 0, failures: [] });
  }

  #isFull({ bytes, failures }: OpenSection): boolean {
    return bytes >= SECTION.bytes || failures.length >= SECTION.failures || this.#engine.digestSize >= SECTION.entries;
  }

  #endSection(): void {
    if (!this.#section) return;
    const { arrivalMs, events, failures } = this.#section;
    const digest = this.#engine.takeDigest();
    const reached = this.#lanes.map((lane) => lane.takeReached());
    this.#lines.push(encode({ arrivalMs, events, digest, failures, reached } satisfies Section));
    this.#total.events += events;
    this.#total.entries += digest.entries.reduce((sum, { length }) => sum + length, failures.length);
    this.#total.length += lastOf(this.#lines).length;
    this.#section = undefined;
  }
}
