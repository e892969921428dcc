import { must, plural } from '#core/base';
import { Topic } from '#core/device-model';
import { deviceIdOf, propertyFinder, tellsState, type LogRecord } from '#core/events';
import type { CommandEffect, DueTimers, Outcome, StoredState, Task, TaskHandler } from '#streams/leases';
import { deviceFilter } from '../device-filter.js';
import { FieldReader } from './field-reader.js';
import type { ReadPlugs } from './plugs.js';
import { RelayControl, type Demand } from './relay-control.js';
import type { AverageSettings } from './settings.js';
import type { Window } from './window.js';
import { Windows } from './windows.js';

/** Without rounding, readings of exactly 24.1 could average above 24.1. */
const rounded = (mean: number) => Number(mean.toPrecision(12));

/** Rounding is slow, and matters only near the limit. */
const excess = (mean: number, limit: number) =>
  (Math.abs(mean - limit) > Math.abs(mean) * 1e-11 ? mean : rounded(mean)) - limit;

const topicOf = propertyFinder('topic');

/** Stock firmware also says that it is online, and how its relays stand. Tasmota's readings have a topic of their own. */
const mayLackReading = (record: LogRecord) => topicOf(record)?.endsWith('/SENSOR') === false;

type Side = 'above' | 'below';

/** Sends a command, or switches a relay, when the mean of a device's recent readings passes a limit. */
export class AverageRule implements TaskHandler {
  readonly #tasks = new Map<string, { windows: Windows; relays: RelayControl }>();
  readonly #reader: FieldReader;
  readonly #isWanted: (deviceId: string | undefined) => boolean;
  readonly #bodies: Record<Side, Buffer>;

  constructor(
    private readonly settings: AverageSettings,
    { maxJsonDepth }: { readonly maxJsonDepth: number },
    private readonly readPlugs: ReadPlugs,
  ) {
    this.#reader = new FieldReader(settings.field, maxJsonDepth);
    this.#isWanted = deviceFilter(settings.devices);
    this.#bodies = { above: Buffer.from(settings.onCommand), below: Buffer.from(settings.offCommand) };
  }

  async open(task: Task, state: StoredState): Promise<Outcome> {
    const windows = new Windows(state, this.settings.field, this.settings.windowSeconds * 1000);
    const relays = new RelayControl(task, state, this.settings, this.readPlugs);
    this.#tasks.set(task.id, { windows, relays });
    return { ...relays.open(), deadLetters: [] };
  }

  async process({ id }: Task, records: readonly LogRecord[]): Promise<Outcome> {
    const { windows, relays } = must(this.#tasks.get(id), 'the task is open');
    const { relay, onWhen } = this.settings;
    const commands: Outcome<CommandEffect>['effects'][number][] = [];
    const demands = new Map<string, Demand>();
    const deadLetters: Outcome['deadLetters'][number][] = [];
    records.forEach((record, cause) => {
      const window = this.#take(record, windows);
      if (typeof window === 'string') return void deadLetters.push({ cause, reason: window });
      const side = window && this.#sideOf(window);
      if (!side) return;
      const target = this.settings.target ?? window.deviceId;
      const explain = this.#explain.bind(this, window.sum / window.count, window.count, side);
      if (relay) return void demands.set(target, { wanted: side === onWhen ? 'on' : 'off', record, cause, explain });
      const command = this.#commandFor(target, side, explain, cause);
      if (typeof command === 'string') deadLetters.push({ cause, reason: command });
      else commands.push(command);
    });
    this.#reader.clear();
    if (!relay) return { state: windows.save(), effects: commands, deadLetters };
    const changes = await relays.follow(demands);
    return { ...changes, state: [...windows.save(), ...changes.state], deadLetters };
  }

  async fireTimers({ id }: Task, due: DueTimers): Promise<Outcome> {
    const { relays } = must(this.#tasks.get(id), 'the task is open');
    return { ...(await relays.fireTimers(due)), deadLetters: [] };
  }

  /** The host has logged it, and the group shows it. */
  async warn(): Promise<void> {}

  async close({ id }: Task): Promise<void> {
    this.#tasks.delete(id);
  }

  /** Gives the reading's window, or nothing, or why the event is a dead letter. */
  #take(record: LogRecord, windows: Windows): Window | string | undefined {
    const deviceId = deviceIdOf(record);
    if (!this.#isWanted(deviceId)) return undefined;
    if (deviceId === undefined) return 'The event did not come from a device.';
    const reading = this.#reader.read(record);
    if (typeof reading !== 'number')
      return tellsState(record) || (this.settings.relay && mayLackReading(record)) ? undefined : reading;
    return windows.add(deviceId, record.arrivalMs, reading);
  }

  /** Names the limit that the mean has passed. */
  #sideOf({ count, sum }: Window): Side | undefined {
    const { minReadings, above, below = -Infinity } = this.settings;
    if (count < minReadings) return undefined;
    const mean = sum / count;
    return excess(mean, above) > 0 ? 'above' : excess(mean, below) < 0 ? 'below' : undefined;
  }

  /** Gives why there can be none, if that is so. */
  #commandFor(target: string, side: Side, explain: () => string, cause: number) {
    const { commandKey, repeatSeconds, ttlSeconds, windowSeconds } = this.settings;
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
      explain,
      cause,
    };
  }

  #explain(mean: number, count: number, side: Side): string {
    const { field, windowSeconds, [side]: limit } = this.settings;
    return `${field.slice(0, 200)} averaged ${rounded(mean)} over ${plural(count, 'reading')} in ${windowSeconds} s, which is ${side} ${limit}.`;
  }
}
