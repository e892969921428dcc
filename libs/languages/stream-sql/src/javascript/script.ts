import { plainText } from '#core/base';
import { Thrown, type Handle, type Interpreter, type Realm } from '#languages/js-sandbox';
import { DataError } from '../values/data-error.js';
import type { Value } from '../values/value.js';
import { readReply, Request } from './messages.js';
import { DRIVER, SOURCE_FILE } from './driver.js';

/** This is one source, with globals of its own. What it throws becomes a `DataError` that gives only the cause. */
export class Script {
  readonly #realm: Realm;
  readonly #driver: Handle;

  constructor(
    private readonly interpreter: Interpreter,
    name: string,
    source: string,
  ) {
    const realm = (this.#realm = interpreter.newRealm());
    this.#driver = interpreter.call(realm, interpreter.evaluate(realm, DRIVER, 'driver'), interpreter.newRandom(realm));
    try {
      // A function with no name is no statement.
      interpreter.evaluate(realm, /^\s*function\s*\(/.test(source) ? `main = ${source}` : source, SOURCE_FILE);
    } catch (error) {
      throw this.#explained(error);
    }
    this.ask(new Request('find', [name.toLowerCase()]));
  }

  ask(request: Request): Value {
    try {
      return this.#send(request);
    } catch (error) {
      throw this.#explained(error);
    }
  }

  #send(request: Request, ...more: Handle[]): Value {
    const text = this.interpreter.newText(this.#realm, request.toString());
    const reply = this.interpreter.call(this.#realm, this.#driver, text, ...more);
    return readReply(this.interpreter.takeText(this.#realm, reply));
  }

  #explained(error: unknown): unknown {
    if (!(error instanceof Thrown)) return error;
    return new DataError(`${plainText(this.#send(new Request('describe'), error.handle) as string, 250)}.`);
  }
}
