import { z } from 'zod';
import { errorText, parseInput } from '#core/base';
import { CommandGrounds, CommandSettings, TextProperties } from '#core/device-model';
import { encodeBody, OpenStream, toEvent, type HubEvent, type LogRecord } from '#core/events';
import type { ProcessorEffect } from '../effects.js';
import type { Outcome } from '../outcome.js';
import type { CommandOptions, EmitOptions, PatchOptions } from './processor.js';
import { StepTwins, type ReadTwins } from './twins.js';

export interface StepLimits {
  readonly maxJsonDepth: number;
  readonly maxMessageBytes: number;
}

const SendOptions = CommandSettings.extend({
  ...CommandGrounds.shape,
  minGapSeconds: z.number().nonnegative().optional(),
});
const NoOptions = z.strictObject({});
const Emit = z.strictObject({
  stream: OpenStream,
  key: z.string().max(1024).optional(),
  properties: TextProperties.default({}),
});

/** One call of `open` or `processEvents`: its events, and the effects that it asks for. */
export class Step {
  readonly events: readonly HubEvent[];
  readonly twins: StepTwins;
  readonly effects: Outcome<ProcessorEffect>['effects'][number][] = [];
  readonly deadLetters: Outcome['deadLetters'][number][] = [];
  #indexes: Map<HubEvent | undefined, number> | undefined;
  #lastRead: HubEvent | undefined;

  constructor(
    records: readonly LogRecord[],
    private readonly limits: StepLimits,
    readTwins: ReadTwins,
  ) {
    this.twins = new StepTwins(readTwins);
    const reading = { maxJsonDepth: limits.maxJsonDepth, onJson: (event: HubEvent) => void (this.#lastRead = event) };
    this.events = records.map((record) => toEvent(record, reading));
    this.#lastRead = this.events.at(-1);
  }

  sendCommand(deviceId: unknown, body: unknown, { cause = this.#lastRead, ...options }: CommandOptions = {}): void {
    const settings = parseInput(SendOptions, options, 'options for sendCommand');
    const command = { ...settings, ...encodeBody(body), deviceId: String(deviceId) };
    this.effects.push({ kind: 'command', ...command, cause: cause && this.#indexOf(cause) });
  }

  patchDesired(deviceId: unknown, members: unknown, { cause = this.#lastRead, ...options }: PatchOptions = {}): void {
    parseInput(NoOptions, options, 'options for patchDesired');
    const patch = JSON.stringify(members) as string | undefined;
    if (!patch?.startsWith('{'))
      throw new TypeError('A patch of desired properties is an object, such as { fan: "on" }.');
    const request = { kind: 'patch' as const, clientId: String(deviceId), patch, cause: cause && this.#indexOf(cause) };
    this.effects.push(request);
    this.twins.note(request);
  }

  emit(name: string, value: unknown, { cause: named, ...options }: EmitOptions = {}): void {
    // A guessed cause may be another device's event, so it never picks the partition.
    const cause = named ?? this.#lastRead;
    const { stream, key = named?.deviceId, ...given } = parseInput(Emit, { ...options, stream: name }, 'call of emit');
    const { body } = encodeBody(value);
    if (body.length > this.limits.maxMessageBytes) {
      throw new RangeError(
        `An emitted event has ${body.length} bytes, and the limit is ${this.limits.maxMessageBytes}.`,
      );
    }
    const properties = Object.entries(given.properties);
    this.effects.push({
      kind: 'event',
      stream,
      key: key === undefined ? null : Buffer.from(key),
      body,
      properties,
      cause: cause && this.#indexOf(cause),
    });
  }

  deadLetter(event: HubEvent, reason: unknown): void {
    this.deadLetters.push({ cause: this.#indexOf(event), reason: errorText(reason) });
  }

  #indexOf(event: HubEvent): number {
    const index = (this.#indexes ??= new Map(this.events.map((each, at) => [each, at]))).get(event);
    if (index === undefined)
      throw new TypeError('Expected one of the events that this call of processEvents was given.');
    return index;
  }
}
