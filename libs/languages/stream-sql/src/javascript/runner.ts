import { errorText, itemAt } from '#core/base';
import { finishesWithin, Interpreter, seededRandom, type StartQuickJs } from '#languages/js-sandbox';
import { DataError } from '../values/data-error.js';
import { Question, SHARED_NUMBERS } from './driver.js';
import type { Result } from './messages.js';
import { Script, type Source } from './script.js';
import type { AggregateCall, CallContext, FunctionCall } from './user-functions.js';

export interface Limits {
  /** This holds for one call. */
  readonly deadlineMs: number;
  /** This holds for all of a job's functions together. */
  readonly memoryBytes: number;
}

export type Batch =
  | { readonly kind: 'function'; readonly source: Source; readonly calls: readonly FunctionCall[] }
  | { readonly kind: 'aggregate'; readonly source: Source; readonly calls: readonly AggregateCall[] };

/** The interpreter was cut off in the middle of a call, and is gone. */
export interface Crash {
  /** This is the call's place in its batch. */
  readonly at: number;
  readonly error: DataError;
  readonly isOverLimit: boolean;
  /** The cause may lie outside the call: in what earlier ones left in the memory, or in a pause of the process. */
  readonly isDoubtful: boolean;
}

/** An aggregate gets the deadline once more for each so many inputs. */
const INPUTS_A_DEADLINE = 10_000;
/** Calls begin only this early in a run, so one timeout serves them all, and each still has its full time. */
const OPENING_MS = 20;
export const NO_CONTEXT: CallContext = { timeMs: 0, seed: () => '' };

const cpuMs = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
};

/** This keeps a job's interpreter, and runs calls in it under the limits. */
export class Runner {
  /** It is made on first use, and anew after a crash. */
  #interpreter: Interpreter | undefined;
  readonly #scripts = new Map<Source, Script>();

  // These belong to the run in progress.
  #script: Script | undefined;
  #batch: Batch | undefined;
  #first = 0;
  #next = 0;
  #timeoutAtMs = 0;

  // These belong to the call in progress.
  #at = 0;
  #context = NO_CONTEXT;
  #random: (() => number) | undefined;

  constructor(
    private readonly start: StartQuickJs,
    private readonly limits: Limits,
  ) {}

  /** A source's own statements have a context of their own, so that a call gives the same after a reload. */
  load(source: Source, at = 0): Crash | undefined {
    if (this.#scripts.has(source)) return undefined;
    this.#begin(at, NO_CONTEXT);
    this.#script = undefined;
    this.#interpreter ??= new Interpreter(this.start, () => this.#answer(), this.limits.memoryBytes);
    const interpreter = this.#interpreter;
    const { deadlineMs } = this.limits;
    return this.#guarded(
      source,
      deadlineMs,
      () => deadlineMs,
      () => {
        const script = (this.#script = new Script(interpreter, source));
        script.load();
        this.#scripts.set(source, script);
      },
    );
  }

  /** Adds the results of the next calls, up to `end` at most. It adds at least one unless there is a crash. */
  run(batch: Batch, results: Result[], end: number): Crash | undefined {
    const first = results.length;
    const crash = this.load(batch.source, first);
    const script = this.#scripts.get(batch.source);
    if (!script) return crash;
    this.#script = script;
    this.#batch = batch;
    this.#first = this.#next = this.#at = first;
    const timeoutMs = this.#allowedMs(batch, first) + OPENING_MS;
    this.#timeoutAtMs = performance.now() + timeoutMs;
    const allowedMs = () => this.#allowedMs(batch, this.#at);
    const outcome = this.#guarded(batch.source, timeoutMs, allowedMs, () => {
      if (batch.kind === 'function') results.push(...script.call(batch.calls, first, end));
      else while (this.#next < end && this.#beginNext()) results.push(script.aggregate(itemAt(batch.calls, this.#at)));
    });
    this.#batch = undefined;
    return outcome;
  }

  reset(): void {
    this.#interpreter = this.#script = undefined;
    this.#scripts.clear();
  }

  #allowedMs(batch: Batch, at: number): number {
    const inputs = batch.kind === 'aggregate' ? itemAt(batch.calls, at).inputs.length : 0;
    return this.limits.deadlineMs * (1 + inputs / INPUTS_A_DEADLINE);
  }

  #beginNext(): boolean {
    const batch = this.#batch;
    const at = this.#next;
    this.#interpreter?.assertSound();
    if (!batch || (at > this.#first && performance.now() + this.#allowedMs(batch, at) > this.#timeoutAtMs))
      return false;
    this.#begin(this.#next++, itemAt<FunctionCall | AggregateCall>(batch.calls, at).context);
    return true;
  }

  #begin(at: number, context: CallContext): void {
    this.#at = at;
    this.#context = context;
    this.#random = undefined;
  }

  /** QuickJS takes this for its clock. */
  #answer(): number {
    const shared = this.#script?.shared;
    if (!shared || shared[0] === Question.None) return this.#context.timeMs;
    const question = shared[0];
    shared[0] = Question.None;
    if (question === Question.NextCall) return this.#beginNext() ? 1 : 0;
    const random = (this.#random ??= seededRandom(this.#context.seed()));
    for (let place = 1; place < SHARED_NUMBERS; place++) shared[place] = random();
    return this.#context.timeMs;
  }

  #guarded({ name }: Source, timeoutMs: number, allowedMs: () => number, work: () => void): Crash | undefined {
    const crash = (error: DataError, isOverLimit: boolean, isDoubtful: boolean): Crash => {
      this.reset();
      return { at: this.#at, error, isOverLimit, isDoubtful };
    };
    const stop = (reason: string, isDoubtful: boolean) =>
      crash(new DataError(`The function ${name} was stopped: ${reason}.`), true, isDoubtful);
    const cpuBeforeMs = cpuMs();
    let error: unknown;
    try {
      if (finishesWithin(timeoutMs, work)) return undefined;
    } catch (thrown) {
      error = thrown;
    }
    if (this.#interpreter?.isOutOfMemory)
      return stop(`it needed more than ${Math.round(this.limits.memoryBytes / 2 ** 20)} MB of memory`, true);
    if (error === undefined)
      return stop(`it ran for more than ${Math.round(allowedMs())} ms`, cpuMs() - cpuBeforeMs < timeoutMs / 2);
    // The error may be of the loader's context, which has a `RangeError` of its own.
    if ((error as Error).name === 'RangeError') return stop('it nested too deeply', false);
    if (error instanceof DataError) return crash(error, false, false);
    return crash(new DataError(`The function ${name} failed: ${errorText(error)}.`), false, false);
  }
}
