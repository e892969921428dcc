import { Inject, Injectable } from '@nestjs/common';
import type { PostAnswer } from '#core/api';
import { TidegateError } from '#core/base';
import { isBuiltIn, onlyWriterOf, postedProperties } from '#core/events';
import { Settings } from '#platform/settings';
import { Ingress, Streams } from '#streams/streams';
import { DefinitionIngestion } from './definition-ingestion.js';
import type { PostOptions } from './options.js';
import { readPostedEvents, type Post } from './posted-events.js';

/** Takes events from programs into streams. */
@Injectable()
export class StreamIngestion {
  constructor(
    private readonly streams: Streams,
    private readonly ingress: Ingress,
    private readonly definitions: DefinitionIngestion,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Resolves once Kafka has them all. */
  async accept(name: string, post: Post, options: PostOptions, policy: string): Promise<PostAnswer> {
    if (isBuiltIn(name))
      throw new TidegateError('stream.conflict', `${onlyWriterOf(name)}.`, 'Create a stream to post to.');
    const stream = await this.streams.get(name);
    if (stream.definition) return this.definitions.accept(stream.definition, post, options, policy);

    return this.ingress.take((request) => {
      const { contentType, events } = readPostedEvents(post, this.settings);
      request.holds(events.length);
      const properties = postedProperties(contentType);
      const messages = events.map(({ key, body }) => ({ body, properties, key: options.partitionKey ?? key }));
      const answer = { accepted: events.length };
      return request.send({ policy }, stream, messages).then(() => answer);
    });
  }
}
