import { Inject, Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import { isBuiltIn, onlyWriterOf, postedHeaders } from '#core/events';
import { Intake, type Tally } from '#platform/service';
import { Settings } from '#platform/settings';
import { Streams } from '#streams/streams';
import { Appender, recordKey } from './appender.js';
import { DefinitionIngestion } from './definition-ingestion.js';
import type { PostAnswer, PostOptions } from './options.js';
import { readPostedEvents, type Post } from './posted-events.js';

/** Takes events from programs into streams. */
@Injectable()
export class StreamIngestion {
  readonly #tally: Tally;

  constructor(
    private readonly streams: Streams,
    private readonly appender: Appender,
    private readonly definitions: DefinitionIngestion,
    @Inject(Settings) private readonly settings: Settings,
    intake: Intake,
  ) {
    this.#tally = intake.over('http');
  }

  /** Resolves once Kafka has them all. */
  async accept(name: string, post: Post, options: PostOptions, policy: string): Promise<PostAnswer> {
    if (isBuiltIn(name))
      throw new TidegateError('stream.conflict', `${onlyWriterOf(name)}.`, 'Create a stream to post to.');
    const { partitions, definition } = await this.streams.get(name);
    if (definition) return this.definitions.accept(definition, post, options, policy);

    return this.#tally.take(async (receipt) => {
      this.appender.assertRoom();
      const { contentType, events } = readPostedEvents(post, this.settings);
      receipt.holds(events.length);
      const headers = postedHeaders(policy, contentType);
      const records = events.map(({ key, body }) => ({ key: recordKey(options.partitionKey ?? key), headers, body }));
      const answer = { accepted: events.length };
      return this.appender.append(name, partitions, records).then(() => answer);
    });
  }
}
