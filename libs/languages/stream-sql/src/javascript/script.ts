import { itemAt } from '#core/base';
import { Thrown, type Handle, type Interpreter, type Realm } from '#languages/js-sandbox';
import { DataError } from '../values/data-error.js';
import { DRIVER, SHARED_NUMBERS, SOURCE_FILE } from './driver.js';
import { readReply, Request, type Result } from './messages.js';
import type { AggregateCall, FunctionCall } from './user-functions.js';

export interface Source {
  readonly name: string;
  readonly code: string;
}

/** This is one source, with globals of its own. */
export class Script {
  /** The driver puts its questions here. */
  readonly shared: Float64Array;
  readonly #realm: Realm;
  readonly #driver: Handle;

  constructor(
    private readonly interpreter: Interpreter,
    private readonly source: Source,
  ) {
    const realm = (this.#realm = interpreter.newRealm());
    const { handle, numbers } = interpreter.share(realm, SHARED_NUMBERS);
    this.shared = numbers;
    this.#driver = interpreter.call(realm, interpreter.evaluate(realm, DRIVER, 'driver'), handle);
  }

  /** Runs the source's own statements and finds its function, or throws a `DataError`. */
  load(): void {
    const { name, code } = this.source;
    let outcome: Result | undefined;
    try {
      // A function with no name is no statement.
      this.interpreter.evaluate(this.#realm, /^\s*function\s*\(/.test(code) ? `main = ${code}` : code, SOURCE_FILE);
      [outcome] = this.#ask(new Request('find', [name.toLowerCase()]));
    } catch (error) {
      if (!(error instanceof Thrown)) throw error;
      [outcome] = this.#ask(new Request('describe'), error.handle);
    }
    if (outcome instanceof DataError) throw outcome;
  }

  /** Gives the results of as many calls as one request and reply hold, and as the host lets begin. */
  call(calls: readonly FunctionCall[], from: number, end: number): Result[] {
    const request = new Request('call');
    for (let next = from; next < end && !request.isFull; next++) request.add(itemAt(calls, next).values);
    return this.#ask(request);
  }

  aggregate({ inputs }: AggregateCall): Result {
    for (let next = 0; ;) {
      const part = new Request('aggregate', [next === 0]);
      for (; next < inputs.length && !part.isFull; next++) {
        const { value, timeMs } = itemAt(inputs, next);
        part.add(value);
        part.add(timeMs);
      }
      const isLast = next === inputs.length;
      part.add(isLast);
      const [result = null] = this.#ask(part);
      if (isLast || result instanceof DataError) return result;
    }
  }

  #ask(request: Request, ...more: Handle[]): Result[] {
    return readReply(this.interpreter.ask(this.#realm, this.#driver, request.toString(), ...more), this.source.name);
  }
}
