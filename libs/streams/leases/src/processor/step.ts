import { z } from 'zod';
import { errorText, itemAt, parseInput } from '#core/base';
import { PublishTopic, TextProperties } from '#core/device-model';
import { encodeBody, OpenStream, toEvent, type HubEvent, type LogRecord } from '#core/events';
import type { ProcessorEffect } from '../effects.js';
import type { Outcome } from '../outcome.js';
import { timerOriginOf } from '../position.js';
import type { StoredTimer, TimerOrigin } from '../timers/timer-queue.js';
import { CheckedCommands } from './checked-commands.js';
import type { CommandOptions, EmitOptions, PatchOptions, PublishOptions } from './processor.js';
import { StepTwins, type ReadTwins } from './twins.js';

export interface StepLimits {
  readonly maxJsonDepth: number;
  readonly maxMessageBytes: number;
}

const NoOptions = z.strictObject({});
const Emit = z.strictObject({
  stream: OpenStream,
  key: z.string().max(1024).optional(),
  properties: TextProperties.default({}),
});

const Publish = z.strictObject({ topic: PublishTopic, retain: z.boolean().default(false) });

const NO_ORIGIN: TimerOrigin = { offset: -1, isBackfill: false };

/** The calls of a processor that share a checkpoint: their events, and the effects that they ask for. */
export class Step {
  /** How many events it has handed out. */
  size = 0;
  readonly twins: StepTwins;
  readonly effects: Outcome<ProcessorEffect>['effects'][number][] = [];
  readonly deadLetters: Outcome['deadLetters'][number][] = [];
  readonly #commands = new CheckedCommands();
  /** These are the events of the latest call. */
  #events: readonly HubEvent[] = [];
  #records: readonly LogRecord[] = [];
  /** The latest call was for this timer, if for any. */
  #firing: StoredTimer | undefined;
  #lastFound = 0;
  #lastRead: HubEvent | undefined;

  constructor(
    private readonly limits: StepLimits,
    readTwins: ReadTwins,
  ) {
    this.twins = new StepTwins(readTwins);
  }

  nextEvents(records: readonly LogRecord[]): HubEvent[] {
    const { maxJsonDepth } = this.limits;
    const reading = { maxJsonDepth, onJson: (event: HubEvent) => void (this.#lastRead = event) };
    this.#events = records.map((record) => toEvent(record, reading));
    this.#records = records;
    this.#firing = undefined;
    this.#lastRead = this.#events.at(-1);
    this.size += records.length;
    return [...this.#events];
  }

  nextTimer(timer: StoredTimer): void {
    this.nextEvents([]);
    this.#firing = timer;
  }

  /** Says from when a new timer counts, and which event it stems from. */
  timerStart({ cause = this.#lastRead }: PatchOptions = {}): { startMs: number; origin: TimerOrigin } {
    if (!cause) return { startMs: this.#firing?.dueMs ?? Date.now(), origin: this.#firing ?? NO_ORIGIN };
    const record = itemAt(this.#records, this.#indexOf(cause) - (this.size - this.#records.length));
    return { startMs: record.arrivalMs, origin: timerOriginOf(record) };
  }

  sendCommand(deviceId: unknown, body: unknown, { cause = this.#lastRead, ...options }: CommandOptions = {}): void {
    const command = this.#commands.get(body, options);
    this.effects.push({ ...command, deviceId: String(deviceId), cause: this.#causeOf(cause) });
  }

  patchDesired(deviceId: unknown, members: unknown, { cause = this.#lastRead, ...options }: PatchOptions = {}): void {
    parseInput(NoOptions, options, 'options for patchDesired');
    const patch = JSON.stringify(members) as string | undefined;
    if (!patch?.startsWith('{'))
      throw new TypeError('A patch of desired properties is an object, such as { fan: "on" }.');
    const request = { kind: 'patch' as const, clientId: String(deviceId), patch, cause: this.#causeOf(cause) };
    this.effects.push(request);
    this.twins.note(request);
  }

  emit(name: string, value: unknown, { cause: named, ...options }: EmitOptions = {}): void {
    // A guessed cause may be another device's event, so it never picks the partition.
    const cause = named ?? this.#lastRead;
    const { stream, key = named?.deviceId, ...given } = parseInput(Emit, { ...options, stream: name }, 'call of emit');
    const body = this.#bodyOf(value, 'An emitted event');
    const properties = Object.entries(given.properties);
    this.effects.push({
      kind: 'event',
      stream,
      key: key === undefined ? null : Buffer.from(key),
      body,
      properties,
      cause: this.#causeOf(cause),
    });
  }

  publish(topic: string, value: unknown, { cause = this.#lastRead, ...options }: PublishOptions = {}): void {
    const checked = parseInput(Publish, { ...options, topic }, 'call of publish');
    const body = this.#bodyOf(value, 'A published message');
    this.effects.push({ kind: 'publish', ...checked, body, cause: this.#causeOf(cause) });
  }

  deadLetter(event: HubEvent, reason: unknown): void {
    this.deadLetters.push({ cause: this.#indexOf(event), reason: errorText(reason) });
  }

  #bodyOf(value: unknown, what: string): Buffer {
    const { body } = encodeBody(value);
    const limit = this.limits.maxMessageBytes;
    if (body.length > limit) throw new RangeError(`${what} has ${body.length} bytes, and the limit is ${limit}.`);
    return body;
  }

  #causeOf(event: HubEvent | undefined): number | StoredTimer | undefined {
    return event ? this.#indexOf(event) : this.#firing;
  }

  /** Code mostly names events in their order, so the search begins where the last one ended. */
  #indexOf(event: HubEvent): number {
    const ahead = this.#events.indexOf(event, this.#lastFound);
    const index = ahead < 0 ? this.#events.lastIndexOf(event, this.#lastFound) : ahead;
    if (index < 0) throw new TypeError('Expected one of the events that this call of processEvents was given.');
    this.#lastFound = index;
    return this.size - this.#events.length + index;
  }
}
