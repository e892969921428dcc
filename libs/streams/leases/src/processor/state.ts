import { newerFormat } from '#core/base';
import type { Checkpoint, StoredState } from '../checkpoint-store.js';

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
      const text = bytes.toString();
      if (text[0] !== FORMAT) throw newerFormat(`The state under "${key}"`, bytes[0]);
      this.#saved.set(key, text.slice(1));
    }
  }

  get<Value>(anyKey: string | undefined): Value | undefined {
    const key = String(anyKey);
    const saved = this.#touched.has(key) ? undefined : this.#saved.get(key);
    if (saved !== undefined) this.#touched.set(key, JSON.parse(saved));
    return this.#touched.get(key) as Value | undefined;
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
  return JSON.stringify(value, (_, part: unknown) => {
    // JSON would turn these into {} or null, or leave them out, without a word.
    const isLossy = part instanceof Map || part instanceof Set || typeof part === 'function';
    if (isLossy || (typeof part === 'number' && !Number.isFinite(part))) {
      const what = isLossy ? `a ${part.constructor.name}` : String(part);
      throw new TypeError(`The state under "${key}" holds ${what}, which JSON cannot store.`);
    }
    return part;
  });
}
