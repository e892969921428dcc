import { must, plural } from '#core/base';
import { Topic } from '#core/device-model';
import { deviceIdOf, type LogRecord } from '#core/events';
import {
  NO_OUTCOME,
  type CommandEffect,
  type Outcome,
  type StoredState,
  type Task,
  type TaskHandler,
} from '#streams/leases';
import { deviceFilter } from '../device-filter.js';
import { FieldReader } from './field-reader.js';
import type { AverageSettings } from './settings.js';
import type { Window } from './window.js';
import { Windows } from './windows.js';

/** Without rounding, readings of exactly 24.1 could average above 24.1. */
const rounded = (mean: number) => Number(mean.toPrecision(12));

/** Rounding is slow, and matters only near the limit. */
const excess = (mean: number, limit: number) =>
  (Math.abs(mean - limit) > Math.abs(mean) * 1e-11 ? mean : rounded(mean)) - limit;

/** Sends a command when the mean of a device's recent readings passes a limit. */
export class AverageRule implements TaskHandler {
  readonly #tasks = new Map<string, Windows>();
  readonly #reader: FieldReader;
  readonly #isWanted: (deviceId: string | undefined) => boolean;
  readonly #bodies: Record<'above' | 'below', Buffer>;

  constructor(
    private readonly settings: AverageSettings,
    { maxJsonDepth }: { readonly maxJsonDepth: number },
  ) {
    this.#reader = new FieldReader(settings.field, maxJsonDepth);
    this.#isWanted = deviceFilter(settings.devices);
    this.#bodies = { above: Buffer.from(settings.onCommand), below: Buffer.from(settings.offCommand) };
  }

  async open({ id }: Task, state: StoredState): Promise<Outcome> {
    this.#tasks.set(id, new Windows(state, this.settings.field, this.settings.windowSeconds * 1000));
    return NO_OUTCOME;
  }

  async process({ id }: Task, records: readonly LogRecord[]): Promise<Outcome<CommandEffect>> {
    const windows = must(this.#tasks.get(id), 'the task is open');
    const effects: Outcome<CommandEffect>['effects'][number][] = [];
    const deadLetters: Outcome['deadLetters'][number][] = [];
    records.forEach((record, cause) => {
      const result = this.#take(record, cause, windows);
      if (typeof result === 'string') deadLetters.push({ cause, reason: result });
      else if (result) effects.push(result);
    });
    this.#reader.clear();
    return { state: windows.save(), effects, deadLetters };
  }

  /** The host has logged it, and the group shows it. */
  async warn(): Promise<void> {}

  async close({ id }: Task): Promise<void> {
    this.#tasks.delete(id);
  }

  /** Gives a command, or nothing, or why the event is a dead letter. */
  #take(record: LogRecord, cause: number, windows: Windows) {
    const deviceId = deviceIdOf(record);
    if (!this.#isWanted(deviceId)) return undefined;
    if (deviceId === undefined) return 'The event did not come from a device.';
    const reading = this.#reader.read(record);
    if (typeof reading !== 'number') return reading;
    const window = windows.add(deviceId, record.arrivalMs, reading);
    return window && this.#commandFor(window, cause);
  }

  #commandFor({ deviceId, count, sum }: Window, cause: number) {
    const { minReadings, above, below = -Infinity } = this.settings;
    if (count < minReadings) return undefined;
    const mean = sum / count;
    const side = excess(mean, above) > 0 ? 'above' : excess(mean, below) < 0 ? 'below' : undefined;
    if (!side) return undefined;
    const { target = deviceId, commandKey, repeatSeconds, ttlSeconds, windowSeconds } = this.settings;
    const topic = this.settings.topic?.replaceAll('{deviceId}', () => target);
    if (topic !== this.settings.topic && !Topic.safeParse(topic).success)
      return `The command's topic would be "${topic}", but an MQTT topic has up to 256 characters and no wildcard.`;
    return {
      kind: 'command' as const,
      deviceId: target,
      body: this.#bodies[side],
      isJson: false,
      key: commandKey,
      topic,
      minGapSeconds: repeatSeconds,
      ttlSeconds,
      windowSeconds,
      explain: this.#explain.bind(this, mean, count, side),
      cause,
    };
  }

  #explain(mean: number, count: number, side: 'above' | 'below'): string {
    const { field, windowSeconds, [side]: limit } = this.settings;
    return `${field.slice(0, 200)} averaged ${rounded(mean)} over ${plural(count, 'reading')} in ${windowSeconds} s, which is ${side} ${limit}.`;
  }
}
