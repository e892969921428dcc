import { Inject, Injectable } from '@nestjs/common';
import type { DecoderTerms } from '#core/api';
import { errorText, exactJson, must } from '#core/base';
import { statedTopicOf, type LogRecord } from '#core/events';
import { DecodedTopics, gatewayOf } from '#devices/broker';
import type { NamedDevice } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import {
  RetryableError,
  type DecodedEffect,
  type Outcome,
  type PublishEffect,
  type StoredState,
  type Task,
  type TaskHandler,
} from '#streams/leases';
import { Decoding } from '../decoding/decoding.js';
import { arrivalTime, bodyOf } from '../decoding/event-body.js';
import type { Decoded, Incoming } from '../decoding/reading.js';
import { Sightings, type SightingsEffect } from './sightings.js';
import { Speakers } from './speakers.js';
import { TaskMemory } from './task-memory.js';

/** A slow script must not keep the worker from renewing its leases. */
const LONGEST_STEP_MS = 200;
const CLOCK = 'clock';

interface Running {
  readonly name: string;
  readonly decoding: Decoding;
  readonly memory: TaskMemory;
}

interface Read extends Decoded {
  readonly cause: number;
  readonly record: LogRecord;
  readonly message: Incoming;
  /** This is how many events came before it in its millisecond. */
  readonly earlier: number;
}

type DecoderEffect = DecodedEffect | PublishEffect | SightingsEffect;

/** Turns the messages of `mqtt-messages` into devices' events in `telemetry`. */
@Injectable()
export class DecoderHandler implements TaskHandler {
  readonly #running = new Map<string, Running>();

  constructor(
    private readonly database: Database,
    private readonly topics: DecodedTopics,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async open({ id, group }: Task, state: StoredState): Promise<Outcome> {
    const { name, ...terms } = group.spec as DecoderTerms & { name: string };
    const decoding = await Decoding.of(terms, this.settings.maxJsonDepth);
    this.#running.set(id, { name, decoding, memory: new TaskMemory(state) });
    return { state: [], effects: [], deadLetters: [] };
  }

  async process(task: Task, records: readonly LogRecord[]): Promise<Outcome<DecoderEffect>> {
    const running = must(this.#running.get(task.id), 'a task is open before it gets records');
    const { memory, decoding } = running;
    memory.discard();
    await this.topics.refresh()?.catch(waitOut);
    const { reads, stoppedAfter } = this.#readAll(running, records);
    const claims = reads.flatMap(({ message: { sender }, readings, request }) =>
      [...readings, ...(request ? [request] : [])].map(({ device }) => ({ sender, device })),
    );
    const speakers =
      claims.length === 0
        ? new Speakers(new Map(), new Map())
        : await Speakers.read(this.database, claims, decoding.terms.register).catch(waitOut);
    return { ...this.#outcomeOf(running, reads, speakers), state: memory.keep(), stoppedAfter };
  }

  async warn(): Promise<void> {}

  async close({ id }: Task): Promise<void> {
    this.#running.delete(id);
  }

  #readAll({ name, decoding, memory }: Running, records: readonly LogRecord[]) {
    const reads: Read[] = [];
    const deadline = performance.now() + LONGEST_STEP_MS;
    let clock = memory.get<{ arrivalMs: number; events: number }>(CLOCK);
    let stoppedAfter: number | undefined;
    for (const [cause, record] of records.entries()) {
      const { arrivalMs } = record;
      const earlier = clock?.arrivalMs === arrivalMs ? clock.events : 0;
      const topic = statedTopicOf(record);
      const sender = topic !== undefined && this.topics.decoderOf(topic) === name && gatewayOf(record);
      const message = sender && { topic, sender, arrivalMs, payload: record.body };
      const read = message && { ...decoding.decode(message, memory), cause, record, message, earlier };
      clock = { arrivalMs, events: earlier + Math.max(1, read ? read.readings.length : 0) };
      if (!read) continue;
      reads.push(read);
      if (performance.now() < deadline || cause + 1 === records.length) continue;
      stoppedAfter = cause + 1;
      break;
    }
    memory.set(CLOCK, clock);
    return { reads, stoppedAfter };
  }

  /** A message is taken whole or not at all, so that the replay of its dead letter repeats nothing. */
  #outcomeOf({ name: decoder, decoding }: Running, reads: readonly Read[], speakers: Speakers) {
    const effects: Outcome<DecoderEffect>['effects'][number][] = [];
    const deadLetters: Outcome['deadLetters'][number][] = [];
    const sightings = new Sightings();
    for (const { cause, record, message, earlier, readings, fault, request } of reads) {
      const { sender, topic, arrivalMs } = message;
      if (request && typeof speakers.deviceOf({ sender, device: request.device }) !== 'string')
        effects.push({ kind: 'publish', topic: request.topic, body: request.body, retain: false, cause });
      const devices = readings.map(({ device }) => speakers.deviceOf({ sender, device }));
      let reason = fault ?? devices.find((device) => typeof device === 'string');
      const events = (reason ? [] : readings).map((reading, index) => {
        const device = devices[index] as NamedDevice;
        const json =
          reading.fields && bodyOf(reading, device, decoding.terms.tags, arrivalTime(arrivalMs, earlier + index));
        return { reading, device, body: json && Buffer.from(exactJson(json)) };
      });
      const limit = this.settings.maxMessageBytes;
      if (events.some(({ body }) => body && body.length > limit))
        reason = `Its event would be over the limit of ${limit} bytes.`;
      if (reason) deadLetters.push({ cause, reason });
      for (const { reading, device, body } of reason ? [] : events) {
        const { id: deviceId, generationId } = device;
        sightings.add(deviceId, arrivalMs, reading);
        const original = { partition: record.partition, offset: record.offset, arrivalMs };
        const from = {
          deviceId,
          generationId,
          via: deviceId === sender ? undefined : sender,
          decoder,
          topic,
          original,
        };
        if (body) effects.push({ kind: 'decoded', from, body, cause });
      }
    }
    return { effects: [...effects, ...sightings.effects], deadLetters };
  }
}

function waitOut(error: unknown): never {
  throw new RetryableError(`The registry cannot be read. ${errorText(error)}`);
}
