import { Inject, Injectable } from '@nestjs/common';
import { Database } from '#platform/postgres';
import { Intake, type Receipt, type Tally } from '#platform/service';
import { Settings } from '#platform/settings';
import { saveRefused, type RefusedEvent } from '#streams/groups';
import { DefinitionCatalog } from '#streams/streams';
import { Appender } from './appender.js';
import { idempotentRequest, IdempotentRequests, type IdempotentRequest } from './idempotent-requests.js';
import { readBatch, readEnvelopes, type IncomingBatch } from './incoming.js';
import type { DefinitionPostOptions, PostAnswer } from './options.js';
import type { Post } from './posted-events.js';
import { judge } from './verdict.js';

/** Checks events against their definitions, and takes them into those definitions' streams. */
@Injectable()
export class DefinitionIngestion {
  readonly #tally: Tally;

  constructor(
    private readonly catalog: DefinitionCatalog,
    private readonly appender: Appender,
    private readonly requests: IdempotentRequests,
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
    intake: Intake,
  ) {
    this.#tally = intake.over('http');
  }

  async accept(name: string, post: Post, options: DefinitionPostOptions, policy: string): Promise<PostAnswer> {
    const target = await this.catalog.get(name);
    return this.#tally.take(async (receipt) => {
      this.appender.assertRoom();
      return this.#store(await readBatch(target, post, options, this.settings), post, options, policy, receipt);
    });
  }

  acceptEnvelopes(
    count: 'one' | 'many',
    post: Post,
    options: DefinitionPostOptions,
    policy: string,
  ): Promise<PostAnswer> {
    return this.#tally.take(async (receipt) => {
      this.appender.assertRoom();
      return this.#store(await readEnvelopes(this.catalog, post, count, this.settings), post, options, policy, receipt);
    });
  }

  async #store(
    { events, notes }: IncomingBatch,
    post: Post,
    options: DefinitionPostOptions,
    policy: string,
    receipt: Receipt,
  ): Promise<PostAnswer> {
    receipt.holds(events.length);
    const request = idempotentRequest(post, [policy, ...new Set(events.map(({ target }) => target.id))], options);
    const earlier = request && (await this.requests.answerTo(request));
    if (earlier) {
      receipt.isRepeat();
      return earlier;
    }

    const shares = judge(events, options, policy, this.settings, Date.now());
    const attempt = request && (await this.requests.begin(request));
    const appended = Promise.all(
      shares.map((share) =>
        this.appender.append(share.target.stream, share.target.definition.partitions!, share.records(attempt)),
      ),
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
    return this.#conclude(appended, request, answer, letters);
  }

  /** Apart from `#store`, whose events would otherwise wait for Kafka too, and be copied by each garbage collection. */
  async #conclude(
    appended: Promise<unknown>,
    request: IdempotentRequest | undefined,
    answer: PostAnswer,
    letters: readonly (readonly [definition: string, events: RefusedEvent[]])[],
  ): Promise<PostAnswer> {
    await appended;
    if (!request && letters.length === 0) return answer;
    await this.database.transaction(async (sql) => {
      if (request && !(await this.requests.finish(sql, request, answer))) return;
      for (const [definition, events] of letters) await saveRefused(sql, definition, events);
    });
    return answer;
  }
}
