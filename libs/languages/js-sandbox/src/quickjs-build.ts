import assert from 'node:assert';
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { itemAt } from '#core/base';
import { withMeter } from './meter.js';

/*
 * All that depends on the very build in quickjs-emscripten 0.32.0. Its own loader is asynchronous and tells QuickJS the
 * machine's clock and zone, so we link the WebAssembly ourselves. After an upgrade, read the letters below anew from
 * `emscripten-module.mjs`, which lies beside it.
 */
const WASM = '@jitl/quickjs-wasmfile-release-sync/wasm';
const WASM_SHA256 = '105c3bed22d457e43e3d1c3c1c6959fda62a8fe06f0fc8a985303c3a2be72232';
const IMPORTS = 'bcdefghijklmnopqrst';
const REFUEL = 'i';
const EXPORTS = {
  start: 'u',
  malloc: 'v',
  free: 'M',
  newRuntime: 'K',
  setMaxStackSize: 'D',
  newContext: 'N',
  getUndefined: 'E',
  newFloat64: 'Y',
  newString: '_',
  newFunction: 'Da',
  getString: '$',
  freeCString: 'S',
  freeValue: 'P',
  evaluate: 'pa',
  call: 'ma',
  resolveException: 'na',
};
const PAGE_BYTES = 65_536;
const INITIAL_PAGES = 256;
/** These are the C stack and constants, which lie below the heap. */
const RESERVED_PAGES = 82;
const ZONE_OFFSET_IN_TM = 36;
/** By this first value we find the field of the runtime that says when to collect cycles. */
const FIRST_GC_THRESHOLD = 256 * 1024;
/** This is as much as 256 allocations count for. */
const GC_PRESSURE_A_REFUEL = 2048;

export interface Memory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): void;
}

/** Node's types leave it out. */
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => Memory;
  Instance: new (module: object, imports: object) => { exports: Record<string, unknown> };
};

/** These are the C functions, whose arguments and results are mostly addresses. */
export type Api = Record<keyof typeof EXPORTS, (...numbers: number[]) => number>;

/** This is all that the outside world is to an instance. What these throw unwinds it, and no script can catch that. */
export interface Host {
  /** It is called again when the amount that it gave is burnt. */
  refuel(): number;
  outOfMemory(): never;
  nowMs(): number;
  /** It stands behind the one function made by `newFunction`. */
  random(): number;
}

export type Instantiate = (host: Host, heapBytes: number) => { api: Api; memory: Memory; runtime: number };

let compiled: Promise<Instantiate> | undefined;

/** Compiles once for the process. */
export const loadQuickJs = (): Promise<Instantiate> => (compiled ??= compile());

async function compile(): Promise<Instantiate> {
  const owner = createRequire(import.meta.url).resolve('quickjs-emscripten');
  const wasm = await readFile(createRequire(owner).resolve(WASM));
  assert(createHash('sha256').update(wasm).digest('hex') === WASM_SHA256, 'quickjs-emscripten is at version 0.32.0');
  const module = await WebAssembly.compile(withMeter(wasm, IMPORTS.indexOf(REFUEL)));
  return (host, heapBytes) => instantiate(module, host, heapBytes);
}

function instantiate(module: object, host: Host, heapBytes: number): ReturnType<Instantiate> {
  // QuickJS's own limit does not hold in this build, which cannot tell the size of an allocation.
  const maximum = Math.max(INITIAL_PAGES, RESERVED_PAGES + Math.ceil(heapBytes / PAGE_BYTES));
  const memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum });
  const growTo = (bytes: number) => {
    const pages = Math.ceil((bytes >>> 0) / PAGE_BYTES);
    if (pages > maximum) host.outOfMemory();
    memory.grow(Math.min(2 * pages, maximum) - memory.buffer.byteLength / PAGE_BYTES);
    return 1;
  };
  let gcThresholdAt = 0;
  // For the same reason a few large values in cycles would never be collected, so work done counts too.
  const hastenCollection = (by: number) => {
    const threshold = new Uint32Array(memory.buffer, gcThresholdAt, 1);
    threshold[0] = Math.max(itemAt(threshold, 0) - by, 0);
  };
  const imports = {
    ...Object.fromEntries([...IMPORTS].map((letter) => [letter, () => assert.fail('QuickJS gave up')])),
    a: memory,
    [REFUEL]: () => {
      if (gcThresholdAt) hastenCollection(GC_PRESSURE_A_REFUEL);
      return host.refuel();
    },
    k: growTo,
    p: () => host.nowMs(),
    s: (context: number) => api.newFloat64(context, host.random()),
    // This is `localtime`, of which QuickJS reads only the zone's offset.
    m: (_seconds: bigint, tm: number) => new DataView(memory.buffer).setInt32(tm + ZONE_OFFSET_IN_TM, 0),
    // Fails to read the environment, which leaves it empty.
    f: () => 1,
    // These are `tzset`, and the notice that a script dropped our function.
    n: () => {},
    t: () => {},
  };
  const { exports } = new WebAssembly.Instance(module, { a: imports });
  const api = Object.fromEntries(Object.entries(EXPORTS).map(([name, letters]) => [name, exports[letters]])) as Api;
  api.start();
  const runtime = api.newRuntime();
  gcThresholdAt = runtime + 4 * new Uint32Array(memory.buffer, runtime).indexOf(FIRST_GC_THRESHOLD);
  hastenCollection(FIRST_GC_THRESHOLD);
  return { api, memory, runtime };
}
