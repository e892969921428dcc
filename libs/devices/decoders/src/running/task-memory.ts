import { newerFormat } from '#core/base';
import type { Memory } from '../decoding/reading.js';

const FORMAT = 1;

/** A task's state. What a step sets counts only once the step has succeeded. */
export class TaskMemory implements Memory {
  readonly #kept = new Map<string, unknown>();
  readonly #changed = new Map<string, unknown>();

  constructor(stored: Iterable<readonly [string, Buffer]> = []) {
    for (const [key, value] of stored) {
      if (value[0] !== FORMAT) throw newerFormat("A decoder's state", value[0]);
      this.#kept.set(key, JSON.parse(value.toString('utf8', 1)));
    }
  }

  get<Value>(key: string): Value | undefined {
    return (this.#changed.get(key) ?? this.#kept.get(key)) as Value | undefined;
  }

  set(key: string, value: unknown): void {
    this.#changed.set(key, value);
  }

  discard(): void {
    this.#changed.clear();
  }

  /** Gives the changes as a checkpoint stores them. */
  keep(): [string, Buffer][] {
    const changes = [...this.#changed];
    this.#changed.clear();
    for (const [key, value] of changes) this.#kept.set(key, value);
    return changes.map(([key, value]) => [key, Buffer.concat([Buffer.of(FORMAT), Buffer.from(JSON.stringify(value))])]);
  }
}
