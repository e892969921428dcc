import { Injectable } from '@nestjs/common';
import { filterOfPattern, topicsOfDecoder, type DecoderTerms } from '#core/api';
import { retry } from '#core/base';
import { TopicTree } from '#core/device-model';
import { Database } from '#platform/postgres';
import { DECODER_KIND } from '#streams/groups';

export const DECODERS_CHANNEL = 'decoders';

const GIVE_UP_AFTER_MS = 120_000;

/** From the left, a fixed level outranks "+", and that outranks "#". */
const rankOf = (filter: string) =>
  filter
    .split('/')
    .map((level) => (level === '#' ? 'c' : level === '+' ? 'b' : 'a'))
    .join('');

/** Knows which decoder reads a topic. After news of a change it reads them again, when it is next asked. */
@Injectable()
export class DecodedTopics {
  #tree = new TopicTree<{ name: string; rank: string }>();
  #isStale = true;
  #reading: Promise<void> | undefined;

  constructor(private readonly database: Database) {
    const onNews = () => void (this.#isStale = true);
    database.listen(DECODERS_CHANNEL, { onNews, onListening: onNews });
  }

  /** Gives nothing if it is up to date. */
  refresh(): Promise<void> | undefined {
    if (this.#isStale) this.#reading ??= this.#read().finally(() => (this.#reading = undefined));
    return this.#reading;
  }

  /** Of several that match, only the most specific one reads it. */
  decoderOf(topic: string): string | undefined {
    return this.#tree.match(topic).sort((a, b) => (a.rank < b.rank ? -1 : 1))[0]?.name;
  }

  async #read(): Promise<void> {
    while (this.#isStale) {
      this.#isStale = false;
      const select = () =>
        this.database.rows<{ name: string; spec: DecoderTerms }>(
          'SELECT consumer AS name, spec FROM consumer_groups WHERE kind = $1',
          [DECODER_KIND],
        );
      const rows = await retry(select, { signal: AbortSignal.timeout(GIVE_UP_AFTER_MS) }).catch((error: unknown) => {
        this.#isStale = true;
        throw error;
      });
      this.#tree = new TopicTree();
      for (const { name, spec } of rows) {
        const filter = filterOfPattern(topicsOfDecoder(spec).topic);
        this.#tree.add(filter, { name, rank: rankOf(filter) });
      }
    }
  }
}
