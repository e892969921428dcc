import type { Api, Host, Instantiate, Memory } from './quickjs-build.js';

/** This is the address of a value inside the interpreter. */
export type Handle = number;
/** This is the address of a set of globals. */
export type Realm = number;

/** This is small enough that QuickJS mostly runs out before Node does. */
const STACK_BYTES = 256 * 1024;
const ARGUMENTS_MAX = 4;
const NAME_BYTES = 16;

/** A script threw. The interpreter is still sound, which after any other error it is not. */
export class Thrown extends Error {
  constructor(readonly handle: Handle) {
    super('A script threw an error');
  }
}

/** This runs QuickJS in a memory of its own. Nothing need be freed, since dropping it drops that memory. */
export class Interpreter {
  readonly #api: Api;
  readonly #memory: Memory;
  readonly #runtime: number;
  readonly #arguments: number;
  readonly #name: number;
  #view = Buffer.alloc(0);

  constructor(instantiate: Instantiate, host: Host, heapBytes: number) {
    ({ api: this.#api, memory: this.#memory, runtime: this.#runtime } = instantiate(host, heapBytes));
    this.#api.setMaxStackSize(this.#runtime, STACK_BYTES);
    this.#arguments = this.#api.malloc(4 * ARGUMENTS_MAX);
    this.#name = this.#api.malloc(NAME_BYTES);
  }

  /** Growing the memory empties every view of it. */
  get #bytes(): Buffer {
    return this.#view.length > 0 ? this.#view : (this.#view = Buffer.from(this.#memory.buffer));
  }

  newRealm(): Realm {
    return this.#api.newContext(this.#runtime, 0);
  }

  /** Runs the code as a script, and so not in strict mode. */
  evaluate(realm: Realm, code: string, fileName: string): Handle {
    const address = this.#copyIn(code);
    const result = this.#api.evaluate(realm, address, Buffer.byteLength(code), this.#named(fileName), 0, 0);
    this.#api.free(address);
    return this.#unlessThrown(realm, result);
  }

  /** Frees the arguments. */
  call(realm: Realm, callee: Handle, ...handles: Handle[]): Handle {
    handles.forEach((handle, index) => this.#bytes.writeUInt32LE(handle, this.#arguments + 4 * index));
    const result = this.#api.call(realm, callee, this.#api.getUndefined(), handles.length, this.#arguments);
    for (const handle of handles) this.#api.freeValue(realm, handle);
    return this.#unlessThrown(realm, result);
  }

  newRandom(realm: Realm): Handle {
    return this.#api.newFunction(realm, this.#named('random'), 0, 0, 1);
  }

  /** Text crosses as C strings, so it must not hold NUL. JSON never does. */
  newText(realm: Realm, text: string): Handle {
    const address = this.#copyIn(text);
    const handle = this.#api.newString(realm, address);
    this.#api.free(address);
    return handle;
  }

  /** Frees the handle. */
  takeText(realm: Realm, handle: Handle): string {
    const address = this.#api.getString(realm, handle);
    const text = this.#bytes.toString('utf8', address, this.#bytes.indexOf(0, address));
    this.#api.freeCString(realm, address);
    this.#api.freeValue(realm, handle);
    return text;
  }

  #copyIn(text: string): number {
    const address = this.#api.malloc(Buffer.byteLength(text) + 1);
    this.#bytes[address + this.#bytes.write(text, address)] = 0;
    return address;
  }

  #named(name: string): number {
    this.#bytes.write(`${name}\0`, this.#name, NAME_BYTES);
    return this.#name;
  }

  #unlessThrown(realm: Realm, result: Handle): Handle {
    const thrown = this.#api.resolveException(realm, result);
    if (thrown === 0) return result;
    this.#api.freeValue(realm, result);
    throw new Thrown(thrown);
  }
}
