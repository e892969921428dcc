import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { NewDecoder, type DecoderPreview } from '#core/api';
import { exactJson, parseExact, TidegateError, type JsonObject } from '#core/base';
import { Inferrer } from '#core/definitions';
import { isTopic } from '#core/device-model';
import { TELEMETRY } from '#core/events';
import { LastValues, type LastMessage } from '#devices/broker';
import { readNamedDevices } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { Decoding } from '../decoding/decoding.js';
import { arrivalTime, bodyOf } from '../decoding/event-body.js';
import { namesIn } from '../decoding/pattern.js';
import { TaskMemory } from '../running/task-memory.js';
import { proposeDecoder, type Seen } from './proposal.js';

const TOPICS_LOOKED_AT = 1000;
const MESSAGES_SHOWN = 20;
const LONGEST_PREVIEW_MS = 1000;

export const PreviewRequest = z
  .strictObject({
    topic: z.string().refine(isTopic, 'Expected an MQTT topic, with no wildcard').optional(),
    body: z.string().optional().describe("A payload to try in place of the topic's last message."),
    decoder: NewDecoder.optional().describe('Without it, one is proposed for the topic.'),
  })
  .refine(({ topic, body, decoder }) => topic ?? (decoder && body === undefined), {
    path: ['topic'],
    error: 'It is missing',
  });
export type PreviewRequest = z.output<typeof PreviewRequest>;

type Sample = Seen & Pick<LastMessage, 'timeMs'>;

/** Shows what a decoder makes of the latest messages, and proposes a data set for that. It stores nothing. */
@Injectable()
export class Previews {
  constructor(
    private readonly lastValues: LastValues,
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async of({ topic, body, decoder: given }: PreviewRequest): Promise<DecoderPreview> {
    const chosen = topic === undefined ? undefined : await this.#sampleOf(topic, body);
    const beside =
      !given && chosen ? await this.lastValues.messages(chosen.topic.replace(/\/.*/s, '/#'), TOPICS_LOOKED_AT) : [];
    const { start, ...decoder } = given ?? NewDecoder.parse(chosen && proposeDecoder(chosen, beside));
    const decoding = await Decoding.of(decoder, this.settings.maxJsonDepth);
    const others = body === undefined ? await this.lastValues.messages(decoding.pattern.filter, TOPICS_LOOKED_AT) : [];
    const whole = others.filter((other) => other.topic !== topic && other.body.length === other.bytes);
    const results = await this.#resultsOf(decoding, [...(chosen ? [chosen] : []), ...whole].slice(0, MESSAGES_SHOWN));
    const events = results.flatMap(({ events }) => events);
    return { decoder, definition: events.length > 0 ? this.#definitionFor(decoder, events) : null, results };
  }

  async #sampleOf(topic: string, body: string | undefined): Promise<Sample> {
    const [last] = await this.lastValues.messages(topic, 1, Infinity);
    if (body !== undefined) return { topic, body: Buffer.from(body), sender: last?.sender, timeMs: Date.now() };
    if (last) return last;
    throw new TidegateError(
      'topic.not_found',
      `No message has come on "${topic}" lately.`,
      'Give a sample as its body.',
      { member: 'body' },
    );
  }

  async #resultsOf(decoding: Decoding, samples: readonly Sample[]): Promise<DecoderPreview['results']> {
    const memory = new TaskMemory();
    const deadline = performance.now() + LONGEST_PREVIEW_MS;
    // Sparkplug's data needs the births before it.
    const inOrder = decoding.terms.format === 'sparkplug' ? samples.toSorted((a, b) => a.timeMs - b.timeMs) : samples;
    const reads = inOrder.flatMap(({ topic, body: payload, sender = 'SENDER', timeMs: arrivalMs }, index) => {
      if (index > 0 && performance.now() > deadline) return [];
      const decoded = decoding.pattern.match(topic)
        ? decoding.decode({ topic, payload, sender, arrivalMs }, memory)
        : { readings: [], fault: `The decoder reads only ${decoding.pattern.filter}.` };
      return { ...decoded, topic, sender, arrivalMs };
    });
    const ids = reads.flatMap(({ readings, sender }) => readings.map(({ device = sender }) => device));
    const devices = await readNamedDevices(this.database, ids);
    return reads.map(({ topic, sender, arrivalMs, readings, fault }) => ({
      topic,
      events: readings.flatMap((reading): JsonObject[] => {
        const id = reading.device ?? sender;
        return reading.fields
          ? [bodyOf(reading, devices.get(id) ?? { id, tags: {} }, decoding.terms.tags, arrivalTime(arrivalMs, 0))]
          : [];
      }),
      isOnline: readings.find(({ isOnline }) => isOnline !== undefined)?.isOnline,
      fault,
    }));
  }

  /** Its key is the same when a message is decoded again, so a replay replaces rows. */
  #definitionFor({ name, topic = '' }: DecoderPreview['decoder'], events: readonly JsonObject[]): JsonObject {
    const inferrer = new Inferrer(this.settings.maxDefinitionProperties);
    for (const event of events) inferrer.add(parseExact(exactJson(event)));
    const { properties } = inferrer.finish();
    const hasTime = properties.some((property) => property.name === 'time' && property.dataType === 'DateTime');
    const key = hasTime ? ['device', 'time', ...namesIn(topic).filter((level) => level === 'measure')] : [];
    return {
      name: name.replace(/(?:^|[-_]+)(.)/g, (_, letter: string) => letter.toUpperCase()),
      dataSet: {},
      ...(hasTime && { timeProperty: 'time' }),
      feeds: [{ stream: TELEMETRY, properties: { decoder: name }, deviceIdProperty: 'device' }],
      properties: properties.map((property) =>
        key.includes(property.name) ? { ...property, indexed: true } : property,
      ),
    };
  }
}
