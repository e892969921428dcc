import { randomBytes } from 'node:crypto';
import type { QuickJSContext, QuickJSHandle, QuickJSRuntime } from 'quickjs-emscripten';
import { LOCALES, newFormatter } from './locales.js';
import type { StartQuickJs } from './quickjs.js';

/** This stands for a value inside the interpreter. */
export type Handle = QuickJSHandle;
/** This is a set of globals. */
export type Realm = QuickJSContext;

/** This is small enough that QuickJS mostly runs out before Node does. */
const STACK_BYTES = 256 * 1024;
const MARK_BYTES = 16;

/** A script threw. The interpreter is still sound, which after any other error it is not. */
export class Thrown extends Error {
  constructor(readonly handle: Handle) {
    super('A script threw an error');
  }
}

/** This runs QuickJS in a memory of its own. Nothing need be freed, since dropping it drops that memory. */
export class Interpreter {
  /** Once this is set, nothing that the interpreter gives can be trusted. */
  isOutOfMemory = false;
  readonly #runtime: QuickJSRuntime;
  readonly #memory: ArrayBuffer;
  readonly #format = newFormatter();

  /** What `nowMs` throws unwinds the interpreter, and no script can catch that. */
  constructor(start: StartQuickJs, nowMs: () => number, heapBytes: number) {
    const { quickJs, memory } = start({ nowMs, outOfMemory: () => (this.isOutOfMemory = true) }, heapBytes);
    this.#memory = memory;
    // A script can catch the error of a failed allocation, but not an interruption.
    this.#runtime = quickJs.newRuntime({ maxStackSizeBytes: STACK_BYTES, interruptHandler: () => this.isOutOfMemory });
  }

  newRealm(): Realm {
    const realm = this.#runtime.newContext();
    const host = realm.newFunction('format', (request) => realm.newString(this.#format(realm.getString(request))));
    this.call(realm, this.evaluate(realm, LOCALES, 'locales'), host);
    return realm;
  }

  /** Runs the code as a script, and so not in strict mode. */
  evaluate(realm: Realm, code: string, fileName: string): Handle {
    return this.#unlessThrown(realm.evalCode(code, fileName, { type: 'global' }));
  }

  /** Frees the arguments. */
  call(realm: Realm, callee: Handle, ...handles: Handle[]): Handle {
    this.assertSound();
    const result = this.#unlessThrown(realm.callFunction(callee, realm.undefined, handles));
    for (const handle of handles) handle.dispose();
    return result;
  }

  /** Text crosses as C strings, so it must not hold NUL. JSON never does. */
  ask(realm: Realm, callee: Handle, text: string, ...more: Handle[]): string {
    const reply = this.call(realm, callee, realm.newString(text), ...more).consume((handle) => realm.getString(handle));
    this.assertSound();
    return reply;
  }

  /** Gives an `ArrayBuffer` and our view of it. The library does not tell where it lies, so it is found by its first bytes. */
  share(realm: Realm, length: number): { handle: Handle; numbers: Float64Array } {
    const mark = randomBytes(MARK_BYTES);
    const bytes = new Uint8Array(length * Float64Array.BYTES_PER_ELEMENT);
    bytes.set(mark);
    const handle = realm.newArrayBuffer(bytes as unknown as ArrayBuffer);
    this.assertSound();
    const numbers = new Float64Array(this.#memory, Buffer.from(this.#memory).indexOf(mark), length);
    return { handle, numbers: numbers.fill(0) };
  }

  assertSound(): void {
    if (this.isOutOfMemory) throw new Error('QuickJS is out of memory');
  }

  #unlessThrown(result: ReturnType<Realm['evalCode']>): Handle {
    this.assertSound();
    if (result.error) throw new Thrown(result.error);
    return result.value;
  }
}
