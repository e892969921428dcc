import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { EventLog, partitionForKey } from '#event-log';
import { postedHeaders, TELEMETRY } from '#events';
import { TidegateError } from '#foundation';
import { Settings } from '#settings';
import { Streams } from '#streams';
import { readPostedEvents, type Post } from './posted-events.js';

export const PostOptions = z.strictObject({
  partitionKey: z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe("Events with one key keep their order. It outranks a CloudEvent's own."),
});
export type PostOptions = z.output<typeof PostOptions>;

/** Takes events from programs into plain streams. */
@Injectable()
export class StreamIngestion {
  #unstoredBytes = 0;
  #requests = 0;

  constructor(
    private readonly streams: Streams,
    private readonly log: EventLog,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Resolves with their number once Kafka has them all. */
  async accept(stream: string, post: Post, { partitionKey }: PostOptions, policy: string): Promise<number> {
    if (stream === TELEMETRY)
      throw new TidegateError('stream.conflict', 'Only devices write to telemetry.', 'Create a stream to post to.');
    const { partitions } = await this.streams.get(stream);
    if (this.#unstoredBytes > this.settings.ingestionQueueBytes) {
      throw new TidegateError(
        'queue.full',
        'The queue for Kafka is full, and nothing of this request was stored.',
        'Send it again shortly.',
      );
    }
    const { contentType, events } = readPostedEvents(post, this.settings);
    const headers = postedHeaders(policy, contentType);
    const writer = this.log.sharedWriter(stream);
    // A request's events that have no key stay together, and so in order.
    const keyless = this.#requests++ % partitions;

    const batches = new Set<Promise<void>>();
    let bytes = 0;
    for (const event of events) {
      const name = partitionKey ?? event.key;
      const key = name === undefined ? null : Buffer.from(name);
      batches.add(writer.append(key ? partitionForKey(key, partitions) : keyless, { key, headers, body: event.body }));
      bytes += (key?.length ?? 0) + headers.length + event.body.length;
    }
    this.#unstoredBytes += bytes;
    await Promise.all(batches).finally(() => (this.#unstoredBytes -= bytes));
    return events.length;
  }
}
