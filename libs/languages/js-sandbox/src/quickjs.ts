import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { compileFunction, createContext, runInContext } from 'node:vm';
import type { QuickJSEmscriptenModule, QuickJSWASMModule } from 'quickjs-emscripten';
import { must } from '#core/base';

const BUILD = '@jitl/quickjs-wasmfile-release-sync';
const PAGE_BYTES = 65_536;
/** The build asks for this many. */
const PAGES_MIN = 256;
/** These are the C stack and constants, which lie below the heap. */
const RESERVED_PAGES = 82;

/** Node's types leave it out. */
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => { readonly buffer: ArrayBuffer; grow(): number };
  Instance: new (module: object, imports: object) => object;
};

/** This is all that the outside world is to QuickJS. */
export interface Host {
  nowMs(): number;
  outOfMemory(): void;
}

/** Gives a QuickJS with a memory of its own. */
export type StartQuickJs = (host: Host, heapBytes: number) => { quickJs: QuickJSWASMModule; memory: ArrayBuffer };

let loaded: Promise<StartQuickJs> | undefined;

/** Compiles once for the process. */
export const loadQuickJs = (): Promise<StartQuickJs> => (loaded ??= load());

/**
 * A stopped call needs a new QuickJS at once, but the build's loader is asynchronous. So it runs in a context with a queue
 * of promises of its own, which Node empties on demand. There it also gets a `Date` other than the machine's.
 */
async function load(): Promise<StartQuickJs> {
  const { QuickJSWASMModule, RELEASE_SYNC } = await import('quickjs-emscripten');
  const require = createRequire(createRequire(import.meta.url).resolve('quickjs-emscripten'));
  const filename = require.resolve(`${BUILD}/emscripten-module`);
  const wasm = await WebAssembly.compile(await readFile(require.resolve(`${BUILD}/wasm`)));
  const Ffi = await RELEASE_SYNC.importFFI();
  const context = createContext(
    { require, __dirname: dirname(filename), process: { argv: [] }, TextDecoder },
    { microtaskMode: 'afterEvaluate' },
  );
  const defineLoader = compileFunction(await readFile(filename, 'utf8'), ['module', 'exports', 'Date'], {
    filename,
    parsingContext: context,
  }) as (module: object, exports: object, clock: typeof Date) => void;
  const start = runInContext('async (module, options, done) => done(await module.exports(options))', context) as (
    module: object,
    options: object,
    done: (started: QuickJSEmscriptenModule) => void,
  ) => void;

  return (host, heapBytes) => {
    const module = {};
    defineLoader(module, {}, dateOf(host));
    const wasmMemory = memoryOf(host, heapBytes);
    const instantiateWasm = (imports: object, done: (instance: object) => void) =>
      done(new WebAssembly.Instance(wasm, imports));
    let started: QuickJSEmscriptenModule | undefined;
    start(module, { wasmMemory, instantiateWasm }, (emscripten) => (started = emscripten));
    runInContext('', context);
    const emscripten = must(started, 'the loader waits for nothing outside its context');
    return { quickJs: new QuickJSWASMModule(emscripten, new Ffi(emscripten)), memory: wasmMemory.buffer };
  };
}

const dateOf = (host: Host) =>
  class extends Date {
    static override now = () => host.nowMs();

    override getTimezoneOffset(): number {
      return 0;
    }
  } as typeof Date;

/**
 * QuickJS's own limit does not hold in this build, which cannot tell the size of an allocation. So the memory has its full
 * size from the start, which costs nothing until it is written to, and a wish for more means that it is used up.
 */
function memoryOf(host: Host, heapBytes: number) {
  const pages = Math.max(PAGES_MIN, RESERVED_PAGES + Math.ceil(heapBytes / PAGE_BYTES));
  const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
  memory.grow = () => {
    host.outOfMemory();
    throw new RangeError('The memory is used up.');
  };
  return memory;
}
