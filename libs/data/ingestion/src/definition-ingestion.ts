import { Inject, Injectable } from '@nestjs/common';
import type { PostAnswer } from '#core/api';
import { must } from '#core/base';
import { DefinitionCatalog } from '#data/data-sets';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { saveUnlogged, type UnloggedEvent } from '#streams/groups';
import { Ingress, type IngressRequest } from '#streams/streams';
import { idempotentRequest, IdempotentRequests, type IdempotentRequest } from './idempotent-requests.js';
import { readBatch, readEnvelopes, type IncomingBatch } from './incoming.js';
import type { DefinitionPostOptions } from './options.js';
import type { Post } from './posted-events.js';
import { checkedShares } from './shares.js';

/** Checks events against their definitions, and takes them into those definitions' streams. */
@Injectable()
export class DefinitionIngestion {
  constructor(
    private readonly catalog: DefinitionCatalog,
    private readonly ingress: Ingress,
    private readonly requests: IdempotentRequests,
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async accept(name: string, post: Post, options: DefinitionPostOptions, policy: string): Promise<PostAnswer> {
    const target = await this.catalog.get(name);
    return this.ingress.take(async (request) =>
      this.#store(await readBatch(target, post, options, this.settings), post, options, policy, request),
    );
  }

  acceptEnvelopes(
    count: 'one' | 'many',
    post: Post,
    options: DefinitionPostOptions,
    policy: string,
  ): Promise<PostAnswer> {
    return this.ingress.take(async (request) =>
      this.#store(await readEnvelopes(this.catalog, post, count, this.settings), post, options, policy, request),
    );
  }

  async #store(
    { events, notes }: IncomingBatch,
    post: Post,
    options: DefinitionPostOptions,
    policy: string,
    request: IngressRequest,
  ): Promise<PostAnswer> {
    request.holds(events.length);
    const idempotent = idempotentRequest(post, [policy, ...new Set(events.map(({ target }) => target.id))], options);
    const earlier = idempotent && (await this.requests.answerTo(idempotent));
    if (earlier) {
      request.isRepeat();
      return earlier;
    }

    const shares = checkedShares(events, options, policy, this.settings, Date.now());
    const attempt = idempotent && (await this.requests.begin(idempotent));
    const appended = Promise.all(
      shares.map((share) => {
        const { stream: name, definition } = share.target;
        const partitions = must(definition.partitions, 'a stored definition has its number of partitions');
        return request.send({ policy }, { name, partitions }, share.messages(attempt));
      }),
    );

    const refused = shares.reduce((sum, share) => sum + share.refused.length, 0);
    const answer = {
      accepted: events.length - refused,
      deadLetters: options.onFault === 'dead-letter' ? refused : undefined,
      notes,
    };
    const letters = shares.flatMap((share) =>
      share.refused.length > 0 ? [[share.target.name, share.deadLetters()] as const] : [],
    );
    return this.#conclude(appended, idempotent, answer, letters);
  }

  /** It stands apart from `#store`, whose events would otherwise wait for Kafka too, and be copied by each garbage collection. */
  async #conclude(
    appended: Promise<unknown>,
    idempotent: IdempotentRequest | undefined,
    answer: PostAnswer,
    letters: readonly (readonly [definition: string, events: UnloggedEvent[]])[],
  ): Promise<PostAnswer> {
    await appended;
    if (!idempotent && letters.length === 0) return answer;
    await this.database.transaction(async (sql) => {
      if (idempotent && !(await this.requests.finish(sql, idempotent, answer))) return;
      for (const [definition, events] of letters) await saveUnlogged(sql, { definition }, events);
    });
    return answer;
  }
}
