import { newerFormat } from '#core/base';
import type { Checkpoint, StoredState } from '../checkpoint-store.js';
import { TIMER_FORMAT, TIMER_PREFIX } from '../timers/timer-queue.js';

/* eslint-disable @typescript-eslint/no-explicit-any -- as with JSON.parse, the caller knows the shape */
/** JSON values that belong to one partition. Changing a value that `get` gave, in place, counts as setting it. */
export interface State {
  get<Value = any>(key: string | undefined): Value | undefined;
  set(key: string | undefined, value: unknown): void;
  has(key: string | undefined): boolean;
  delete(key: string | undefined): void;
  keys(): string[];
}
/* eslint-enable @typescript-eslint/no-explicit-any */

/** The first byte of a stored value: UTF-8 JSON follows. */
const FORMAT = '\x01';
/** The built-in rule keeps its windows in this format. A module that takes the rule's place does not see them. */
export const RULE_FORMAT = 2;
const MAX_KEY_BYTES = 1024;

export const stateValueOf = (stored: Buffer): unknown => JSON.parse(stored.toString('utf8', FORMAT.length));

/** Keeps saved values as text and hands out copies, so a failed step is undone by forgetting its copies. */
export class JsonState implements State {
  readonly #saved = new Map<string, string>();
  readonly #touched = new Map<string, unknown>();

  constructor(
    stored: StoredState,
    private readonly assertWritable: () => void,
  ) {
    for (const [key, bytes] of stored) {
      if (bytes[0] === RULE_FORMAT || bytes[0] === TIMER_FORMAT) continue;
      const text = bytes.toString();
      if (text[0] !== FORMAT) throw newerFormat(`The state under "${key}"`, bytes[0]);
      this.#saved.set(key, text.slice(1));
    }
  }

  get<Value>(anyKey: string | undefined): Value | undefined {
    const key = String(anyKey);
    const touched = this.#touched.get(key);
    if (touched !== undefined || this.#touched.has(key)) return touched as Value | undefined;
    const saved = this.#saved.get(key);
    if (saved === undefined) return undefined;
    const value = JSON.parse(saved) as Value;
    this.#touched.set(key, value);
    return value;
  }

  set(key: string | undefined, value: unknown): void {
    this.assertWritable();
    this.#touched.set(String(key), value);
  }

  has(anyKey: string | undefined): boolean {
    const key = String(anyKey);
    return this.#touched.has(key) ? this.#touched.get(key) !== undefined : this.#saved.has(key);
  }

  delete(key: string | undefined): void {
    this.set(key, undefined);
  }

  keys(): string[] {
    return [...new Set([...this.#saved.keys(), ...this.#touched.keys()])].filter((key) => this.has(key));
  }

  /** Makes the touched values the saved ones, and returns those that differ. If it throws, nothing is saved. */
  save(): Checkpoint['state'] {
    const changes = [...this.#touched]
      .map(([key, value]) => [key, toJson(key, value)] as const)
      .filter(([key, json]) => json !== this.#saved.get(key));
    for (const [key, json] of changes) {
      if (json === undefined) this.#saved.delete(key);
      else this.#saved.set(key, json);
    }
    this.forget();
    return changes.map(([key, json]) => [key, json === undefined ? null : Buffer.from(FORMAT + json)]);
  }

  forget(): void {
    this.#touched.clear();
  }
}

function toJson(key: string, value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (Buffer.byteLength(key) > MAX_KEY_BYTES || !key.isWellFormed()) {
    throw new RangeError(`A state key is well-formed text of at most ${MAX_KEY_BYTES} bytes: "${key.slice(0, 40)}".`);
  }
  if (key.startsWith(TIMER_PREFIX)) throw new RangeError(`The state key ${JSON.stringify(key)} is kept for a timer.`);
  // This refuses a cycle before the walk could meet it. A replacer would do both at once, but far more slowly.
  const json = JSON.stringify(value);
  assertKept(key, value);
  return json;
}

/** JSON would turn some values into {} or null, or leave them out, without a word. */
function assertKept(key: string, value: unknown): void {
  const isCustom = typeof value === 'object' && typeof (value as { toJSON?: unknown } | null)?.toJSON === 'function';
  const part = isCustom ? (value as { toJSON(): unknown }).toJSON() : value;
  const isLossy =
    typeof part === 'function' || (typeof part === 'object' && (part instanceof Map || part instanceof Set));
  if (isLossy || (typeof part === 'number' && !Number.isFinite(part))) {
    const what = isLossy ? `a ${part.constructor.name}` : String(part);
    throw new TypeError(`The state under "${key}" holds ${what}, which JSON cannot store.`);
  }
  if (typeof part !== 'object' || part === null) return;
  for (const member of Array.isArray(part) ? part : Object.values(part)) assertKept(key, member);
}
