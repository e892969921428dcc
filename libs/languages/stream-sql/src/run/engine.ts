import type { Counters } from '#core/api';
import { getOrAdd, must } from '#core/base';
import type { UserFunctions } from '../javascript/user-functions.js';
import { Lookup } from '../operators/lookup.js';
import { Source } from '../operators/source.js';
import { holdsRows, type Input, type Node, type Plan } from '../plan/plan.js';
import { decode, encode } from '../state/codec.js';
import { State, type StateChange } from '../state/store.js';
import type { TimePolicy } from '../time/policy.js';
import { JobHalt } from '../values/data-error.js';
import { SECOND } from '../values/units.js';
import type { SqlRecord } from '../values/value.js';
import { Bulk } from './bulk.js';
import { mergeDigest, takeDigest, type Digest } from './digest.js';
import { operatorFor } from './operators.js';
import type { ReferenceChange } from './reference.js';
import type { Cause } from './row.js';
import { Shortcut } from './shortcut.js';
import { noCounts, type Failure, type Sink } from './sink.js';
import { Stage, type Holder, type Run } from './stage.js';

export interface EngineOptions {
  readonly sink: Sink;
  readonly policy: TimePolicy;
  /** It is needed if the plan `needsSandbox`. */
  readonly functions?: UserFunctions;
  readonly salt?: string;
  /** Tells how many partitions of each live input this run reads. Without it, time passes only by `reach`. */
  readonly partitionsOf?: (input: string) => number;
  /** The first phase of a plan that `hasTwoPhases` lets no time pass, and gives only digests. */
  readonly isFirstPhase?: boolean;
  /** This is what earlier calls of `takeChanges` add up to. */
  readonly state?: ReadonlyMap<string, string>;
}

export interface InputEvent {
  readonly record: SqlRecord;
  /** An input that `needsMetadata` must bring it. */
  readonly metadata?: SqlRecord;
  readonly cause: Cause;
}

export interface WaysIn {
  readonly bulk?: Bulk | undefined;
  readonly shortcut?: Shortcut | undefined;
}

/** Times are in microseconds. */
interface Progress {
  /** This is the arrival time up to which every event has been pushed. */
  clock: number;
  watermark: number;
  /** These are listed by stage. */
  readonly firedAt: Record<string, number>;
  /** They are kept by source, while what is due under them is still being sent. */
  watermarks: Record<string, number> | undefined;
}

const PROGRESS_KEY = 'progress';
/** Other jobs wait while a call runs to its deadline, and one window may make thousands of calls. */
const STOPPED_CALLS_AT_ONCE = 4;

/** This is one run of a plan. It knows no clock: time passes only by `advance` and `reach`. */
export class Engine {
  /** These are listed by the names of inputs and steps. */
  readonly counters = new Map<string, Counters>();
  readonly #run: Run & { onlyFor: Run['onlyFor'] };
  readonly #progress: Progress;
  readonly #stages = new Map<Node, Stage>();
  readonly #sources: { stage: Stage; source: Source }[] = [];
  /** Each comes after those that feed it. */
  readonly #holders: { stage: Stage; holder: Holder; sources: string[] }[] = [];
  #stoppedBefore = 0;

  constructor(
    plan: Plan,
    private readonly options: EngineOptions,
  ) {
    const { sink, functions, salt = '', isFirstPhase = false, state = new Map<string, string>() } = options;
    const report = (failure: Failure) => this.#report(failure);
    this.#run = {
      sink,
      functions,
      salt,
      locale: plan.locale,
      state: new State(state),
      isFirstPhase,
      onlyFor: undefined,
      report,
    };
    const {
      clock = -Infinity,
      watermark = -Infinity,
      firedAt = [],
      watermarks,
    } = decode(state.get(PROGRESS_KEY) ?? '{}') as Partial<StoredProgress>;
    this.#progress = {
      clock,
      watermark,
      firedAt: Object.fromEntries(firedAt),
      watermarks: watermarks && Object.fromEntries(watermarks),
    };
    for (const node of plan.nodes) this.#add(node, plan);
    for (const { stage } of this.#holders) stage.raiseHorizon(stage.firedAt);
  }

  /** Tells whether rows are waiting for time to pass. */
  get isHolding(): boolean {
    return this.#holders.some(({ holder }) => holder.due < Infinity);
  }

  /** This is the earliest time for which a row waits, in microseconds, or Infinity. */
  get due(): number {
    return Math.min(...this.#holders.map(({ holder }) => holder.due));
  }

  /** Tells how far `advance` has come, in microseconds. */
  get clock(): number {
    return this.#progress.clock;
  }

  /** It counts microseconds. It never falls. */
  get watermark(): number {
    return this.#progress.watermark;
  }

  get policy(): TimePolicy {
    return this.options.policy;
  }

  get state(): Pick<State, 'size' | 'changedPages'> {
    return this.#run.state;
  }

  changeReference(name: string, change: ReferenceChange): void {
    for (const { operator } of this.#stages.values())
      if (operator instanceof Lookup && operator.spec.reference === name) operator.change(change);
  }

  /** Live, `advance` must have come to its arrival first. A replayed dead letter names the outputs that missed it. */
  push(input: Input, { record, metadata, cause }: InputEvent, onlyFor?: readonly string[]): void {
    const row = {
      values: metadata ? [record, metadata] : [record],
      time: Math.round((cause.arrivalMs ?? 0) * 1000),
      cause,
    };
    this.#run.onlyFor = onlyFor;
    this.#stoppedBefore = this.options.functions?.stopped ?? 0;
    for (const { stage, source } of this.#sources) {
      if (source.spec.input !== input.name) continue;
      stage.counters.in++;
      try {
        source.accept(row);
      } catch (error) {
        stage.blame(row, error);
      }
    }
    this.#run.onlyFor = undefined;
  }

  /** Gives the quicker ways in that the query has for some of the input's events. */
  waysIn(input: Input, isAsWritten: (field: string) => boolean): WaysIn {
    const [only, another] = this.#sources.filter(({ source }) => source.spec.input === input.name);
    if (!only || another) return {};
    // A declared key must be checked in every event.
    const key = input.keyPath?.split('.');
    const bulk = key ? undefined : Bulk.of(only.source, only.stage, isAsWritten);
    // Only `push` counts the calls that one event has had stopped.
    return this.options.functions
      ? { bulk }
      : { bulk, shortcut: Shortcut.of(only.source, only.stage, isAsWritten, key) };
  }

  /** Counts and reports an event that could not even be read. Any error but a `DataError` is thrown on. */
  refuse(input: Input, cause: Cause, error: unknown): void {
    const { stage } = must(
      this.#sources.find(({ source }) => source.spec.input === input.name),
      'each input has a source',
    );
    stage.counters.in++;
    stage.blame({ values: [], time: 0, cause }, error);
  }

  /**
   * Every event that arrived before this time has been pushed. Sends what has fallen due.
   * Returns false if `shouldPause` cut it short, and must then be called again before the next `push`.
   */
  advance(clockMs: number, shouldPause: () => boolean): boolean {
    const progress = this.#progress;
    if (progress.watermarks && !this.#fireAll(progress.watermarks, shouldPause)) return false;
    const before = progress.clock;
    const clock = clockMs * 1000;
    if (clock <= before) return true;

    const second = Math.floor(clock / SECOND) * SECOND;
    const watermarkOf = (source: Source) =>
      !source.spec.timestamp ? clock : second > before ? source.watermarkAt(second) : -Infinity;
    progress.clock = clock;
    const watermarks = this.#watermarks(watermarkOf);
    progress.watermark = Math.max(progress.watermark, Math.min(...Object.values(watermarks)));
    return this.#fireAll(watermarks, shouldPause);
  }

  /** No more events will come. Returns as `advance` does. */
  finish(shouldPause: () => boolean): boolean {
    return this.reach(() => Infinity, shouldPause);
  }

  /** The caller knows that no event with an earlier time will come to each input. Returns as `advance` does. */
  reach(timeOf: (input: string) => number, shouldPause: () => boolean): boolean {
    const watermarks = this.#watermarks(({ spec }) => timeOf(spec.input));
    return this.#fireAll(watermarks, shouldPause);
  }

  /** Sums up what was pushed since the last call. Under TIMESTAMP BY, all of that must have arrived in one second. */
  takeDigest(): Digest {
    return takeDigest([...this.#stages.values()]);
  }

  /** Tells about how many entries `takeDigest` would give. */
  get digestSize(): number {
    let size = 0;
    for (const { operator } of this.#stages.values()) size += operator.digester?.digestSize ?? 0;
    return size;
  }

  /** Acts as its events would, once `advance` has come to the first. If any is late, it takes none and says so. */
  merge(digest: Digest): boolean {
    return mergeDigest([...this.#stages.values()], digest);
  }

  /** Gives what a checkpoint must write. Null deletes a key. */
  takeChanges(): StateChange[] {
    const { clock, watermark, watermarks } = this.#progress;
    const firedAt = this.#holders.map(({ stage }) => [stage.id, stage.firedAt] as const);
    const stored: StoredProgress = { clock, watermark, firedAt, watermarks: watermarks && Object.entries(watermarks) };
    return [...this.#run.state.takeChanges(), [PROGRESS_KEY, encode(stored)]];
  }

  #watermarks(watermarkOf: (source: Source) => number): Record<string, number> {
    return Object.fromEntries(this.#sources.map(({ stage, source }) => [stage.id, watermarkOf(source)]));
  }

  /** Fires holders in the order of time, and only when something is due, so a window stays open until it is sent. */
  #fireAll(watermarks: Record<string, number>, shouldPause: () => boolean): boolean {
    this.#progress.watermarks = watermarks;
    const holders = this.#holders.map(({ stage, holder, sources }) => ({
      stage,
      holder,
      limit: Math.min(...sources.map((id) => watermarks[id] ?? -Infinity)),
    }));
    for (;;) {
      let next: (typeof holders)[number] | undefined;
      let time = Infinity;
      for (const each of holders) {
        const { due } = each.holder;
        if (due < time && due < each.limit) [next, time] = [each, due];
      }
      if (!next) break;
      const { stage, holder } = next;
      this.#stoppedBefore = this.options.functions?.stopped ?? 0;
      stage.raiseHorizon((stage.firedAt = time));
      holder.fire(time);
      if (shouldPause()) return false;
    }
    this.#progress.watermarks = undefined;
    return true;
  }

  #add(node: Node, plan: Plan): void {
    const { id, step, spec, outputs } = node;
    const counters = getOrAdd(this.counters, step, noCounts);
    const stage = new Stage(id, step, outputs, counters, this.#run, this.#progress.firedAt[id] ?? -Infinity);
    this.#stages.set(node, stage);
    for (const side of ['left', 'right'] as const) {
      for (const feeder of node[side].map((node) => must(this.#stages.get(node), 'feeders come first'))) {
        feeder.readers.push({ stage, side });
        stage.feeders.push(feeder);
      }
    }
    if (spec.kind === 'source') {
      const isWaitedFor = plan.nodes.some((other) => holdsRows(other) && other.sources.includes(id));
      const { policy, partitionsOf } = this.options;
      const source = new Source(spec, stage, policy, isWaitedFor ? partitionsOf?.(spec.input) : undefined);
      this.#sources.push({ stage, source: (stage.operator = source) });
      return;
    }
    stage.operator = operatorFor(spec, stage);
    if (holdsRows(node)) this.#holders.push({ stage, holder: stage.operator as Holder, sources: [...node.sources] });
  }

  #report(failure: Failure): void {
    const { functions, sink } = this.options;
    if ((functions?.stopped ?? 0) - this.#stoppedBefore >= STOPPED_CALLS_AT_ONCE)
      throw new JobHalt(`A function had to be stopped again and again in "${failure.step}". ${failure.reason}`);
    sink.fail(failure);
  }
}

/** Users name the stages, so their ids are values and not members. */
type StoredProgress = Pick<Progress, 'clock' | 'watermark'> & {
  readonly firedAt: readonly (readonly [string, number])[];
  readonly watermarks: readonly (readonly [string, number])[] | undefined;
};
