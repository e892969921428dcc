import assert from 'node:assert';
import { errorText, itemAt, TidegateError } from '#core/base';
import { Interpreter, loadQuickJs, seededRandom, type Host, type Instantiate } from '#languages/js-sandbox';
import { DataError } from '../values/data-error.js';
import type { Value } from '../values/value.js';
import { Request } from './messages.js';
import { Script } from './script.js';
import type { CallContext, UserFunctions } from './user-functions.js';

export interface Limits {
  /** This holds for one call. */
  readonly deadlineMs: number;
  /** This holds for all of a job's functions together. */
  readonly memoryBytes: number;
}

interface Source {
  readonly name: string;
  readonly code: string;
}

const DEFAULT_LIMITS: Limits = { deadlineMs: 500, memoryBytes: 32 * 2 ** 20 };
/** An aggregate gets the deadline once more for each so many inputs. */
const INPUTS_A_DEADLINE = 10_000;
/** Inputs cross a part at a time, so that a large window fits in the memory. */
const REQUEST_LENGTH = 65_536;
/** Lasts well under a millisecond. */
const FUEL = 50_000;
/** A longer wait for the next refuelling means that the process was paused, which is not the function's fault. */
const PAUSE_MS = 25;
const NO_CONTEXT: CallContext = { timeMs: 0, seed: () => '' };

const REGEXMATCH: Source = {
  name: 'REGEXMATCH',
  code: `let latest, expression;
    function main(text, pattern) {
      if (pattern !== latest) {
        latest = pattern;
        try { expression = new RegExp(pattern, 'is'); } catch { expression = null; }
      }
      return (expression?.exec(text)?.index ?? -1) + 1;
    }`,
};

class Stop extends Error {}

export async function loadUserFunctions(
  sources: Readonly<Record<string, string>>,
  limits: Limits = DEFAULT_LIMITS,
): Promise<UserFunctions> {
  const named = Object.entries(sources).map(([name, code]) => ({ name, code }));
  return new Sandbox(await loadQuickJs(), named, limits);
}

class Sandbox implements UserFunctions {
  stopped = 0;
  readonly #sources = new Map<string, Source>();
  /** It is made on first use, and anew after a call is stopped. */
  #interpreter: Interpreter | undefined;
  readonly #scripts = new Map<Source, Script>();

  // These belong to the call in progress.
  #context = NO_CONTEXT;
  #random: (() => number) | undefined;
  #allowedMs = 0;
  #spentMs = 0;
  #checkedAtMs: number | undefined;

  readonly #host: Host = {
    nowMs: () => this.#context.timeMs,
    random: () => (this.#random ??= seededRandom(this.#context.seed()))(),
    outOfMemory: () => {
      throw new Stop(`it needed more than ${Math.round(this.limits.memoryBytes / 2 ** 20)} MB of memory`);
    },
    refuel: () => {
      const nowMs = performance.now();
      this.#spentMs += Math.min(nowMs - (this.#checkedAtMs ?? nowMs), PAUSE_MS);
      this.#checkedAtMs = nowMs;
      if (this.#spentMs > this.#allowedMs) throw new Stop(`it ran for more than ${Math.round(this.#allowedMs)} ms`);
      return FUEL;
    },
  };

  constructor(
    private readonly instantiate: Instantiate,
    sources: readonly Source[],
    private readonly limits: Limits,
  ) {
    for (const source of sources) {
      this.#sources.set(source.name.toLowerCase(), source);
      try {
        this.#run(source, NO_CONTEXT, 1, () => null);
      } catch (error) {
        throw new TidegateError('function.invalid', errorText(error), 'Write it as function main(...) { ... }.');
      }
    }
  }

  call(name: string, values: readonly Value[], context: CallContext): Value {
    return this.#run(this.#sourceOf(name), context, 1, (script) => script.ask(new Request('call', values)));
  }

  aggregate(name: string, inputs: readonly { value: Value; timeMs: number }[], context: CallContext): Value {
    return this.#run(this.#sourceOf(name), context, 1 + inputs.length / INPUTS_A_DEADLINE, (script) => {
      script.ask(new Request('init'));
      for (let next = 0; next < inputs.length;) {
        const part = new Request('accumulate');
        for (; next < inputs.length && part.length < REQUEST_LENGTH; next++) {
          const { value, timeMs } = itemAt(inputs, next);
          part.add(value);
          part.add(timeMs);
        }
        script.ask(part);
      }
      return script.ask(new Request('computeResult'));
    });
  }

  regexMatch(text: string, pattern: string): number {
    return this.#run(REGEXMATCH, NO_CONTEXT, 1, (script) => script.ask(new Request('call', [text, pattern]))) as number;
  }

  dispose(): void {
    this.#interpreter = undefined;
    this.#scripts.clear();
  }

  #sourceOf(name: string): Source {
    return this.#sources.get(name.toLowerCase()) ?? assert.fail(`no JavaScript function is named ${name}`);
  }

  #run(source: Source, context: CallContext, deadlines: number, work: (script: Script) => Value): Value {
    try {
      const script = this.#scripts.get(source) ?? this.#load(source);
      this.#begin(context, deadlines);
      return work(script);
    } catch (error) {
      throw this.#failure(source, error);
    }
  }

  /** A source's own statements have a context of their own, so that a call gives the same after a reload. */
  #load(source: Source): Script {
    this.#begin(NO_CONTEXT, 1);
    this.#interpreter ??= new Interpreter(this.instantiate, this.#host, this.limits.memoryBytes);
    const script = new Script(this.#interpreter, source.name, source.code);
    this.#scripts.set(source, script);
    return script;
  }

  #begin(context: CallContext, deadlines: number): void {
    this.#context = context;
    this.#allowedMs = deadlines * this.limits.deadlineMs;
    this.#spentMs = 0;
    this.#random = this.#checkedAtMs = undefined;
  }

  #failure({ name }: Source, error: unknown): DataError {
    if (error instanceof DataError) return new DataError(`The function ${name} failed: ${error.message}`);
    // QuickJS was cut off in the middle of its work, so nothing in its memory can be trusted.
    this.dispose();
    if (!(error instanceof Stop || error instanceof RangeError))
      return new DataError(`The function ${name} failed: ${errorText(error)}.`);
    this.stopped++;
    const reason = error instanceof Stop ? error.message : 'it nested too deeply';
    return new DataError(`The function ${name} was stopped: ${reason}.`);
  }
}
