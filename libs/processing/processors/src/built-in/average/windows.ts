import { isJsonObject, itemAt, must, newerFormat } from '#core/base';
import { ByteReader, ByteWriter } from '#core/events';
import { RULE_FORMAT, stateValueOf, TIMER_FORMAT, type Outcome, type StoredState } from '#streams/leases';
import { Window } from './window.js';

const KEY_PREFIX = 'windows/';
/** For each byte of changes, a checkpoint writes so many bytes of whole windows. */
const REWRITE_SHARE = 0.5;

/**
 * These are the windows of one task. Each checkpoint stores one numbered value with the buckets that have changed, and
 * with the next few windows whole. Once every window has had its turn, the values from before that round are deleted.
 */
export class Windows {
  readonly #byDevice = new Map<string, Window>();
  readonly #all: Window[] = [];
  #changed: Window[] = [];
  #nextNumber = 0;
  /** This is the place in `#all` of the next window to be written whole. */
  #turn = 0;
  #keysBeforeRound: string[] = [];
  #keysOfRound: string[] = [];

  constructor(
    stored: StoredState,
    private readonly field: string,
    private readonly lengthMs: number,
  ) {
    const numbered: [number, Buffer][] = [];
    for (const [key, bytes] of stored) {
      const format = itemAt(bytes, 0);
      if (format === TIMER_FORMAT) continue;
      if (format > RULE_FORMAT) throw newerFormat(`The state under "${key}"`, format);
      if (format === RULE_FORMAT) numbered.push([Number(key.slice(KEY_PREFIX.length)), bytes]);
      else this.#takeOver(key, stateValueOf(bytes));
    }
    for (const [number, bytes] of numbered.sort(([a], [b]) => a - b)) {
      this.#read(new ByteReader(bytes, 1));
      this.#keysBeforeRound.push(KEY_PREFIX + number);
      this.#nextNumber = number + 1;
    }
  }

  /** Gives nothing for a reading that is too old to count. */
  add(deviceId: string, arrivalMs: number, value: number): Window | undefined {
    const window = this.#windowOf(deviceId);
    const wasSaved = window.unsaved === 0;
    if (!window.add(arrivalMs, value, this.lengthMs)) return undefined;
    if (wasSaved) this.#changed.push(window);
    return window;
  }

  save(): Outcome['state'] {
    if (this.#changed.length === 0) return [];
    const writer = new ByteWriter().int8(RULE_FORMAT).varString(this.field);
    for (const window of this.#changed) {
      window.write(writer.varString(window.deviceId), window.unsaved);
      window.unsaved = 0;
    }
    this.#changed = [];
    for (const end = writer.length * (1 + REWRITE_SHARE); writer.length < end && this.#turn < this.#all.length;) {
      const window = itemAt(this.#all, this.#turn++);
      window.write(writer.varString(window.deviceId), window.size);
    }
    const key = KEY_PREFIX + this.#nextNumber++;
    this.#keysOfRound.push(key);
    const outdated = this.#turn === this.#all.length ? this.#endRound() : [];
    return [[key, writer.finish()], ...outdated.map((old) => [old, null] as const)];
  }

  #endRound(): string[] {
    const outdated = this.#keysBeforeRound;
    this.#keysBeforeRound = this.#keysOfRound;
    this.#keysOfRound = [];
    this.#turn = 0;
    return outdated;
  }

  /** Readings of another field must not count, and neither must those from before the rule turned to it. */
  #read(reader: ByteReader): void {
    if (reader.varString() !== this.field) {
      this.#byDevice.clear();
      this.#all.length = 0;
      return;
    }
    while (reader.at < reader.buffer.length)
      this.#windowOf(must(reader.varString(), 'a window has its device')).read(reader);
  }

  /** Format 1 has each window as JSON, under its device's id. Any other JSON was left by a user's module. */
  #takeOver(deviceId: string, value: unknown): void {
    if (!isJsonObject(value) || typeof value.field !== 'string' || !Array.isArray(value.buckets)) return;
    this.#keysBeforeRound.push(deviceId);
    if (value.field === this.field) this.#hold(new Window(deviceId, (value.buckets as number[][]).flat()));
  }

  #windowOf(deviceId: string): Window {
    return this.#byDevice.get(deviceId) ?? this.#hold(new Window(deviceId));
  }

  #hold(window: Window): Window {
    this.#byDevice.set(window.deviceId, window);
    this.#all.push(window);
    return window;
  }
}
