import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { DefinitionInput, StreamChange, type Loss } from '#core/api';
import { ResourceName, StreamName } from '#core/base';
import { Definitions } from '#data/data-sets';
import { Database } from '#platform/postgres';
import { ConsumerGroups, READER_KIND, type GroupEntity } from '#streams/groups';
import { lossOf, Streams } from '#streams/streams';

const WITHOUT_CHANGE = 'The body of a change. Without one, the question is about deleting it.';

export const LossQuestion = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('stream'),
    name: StreamName,
    change: StreamChange.optional().describe(WITHOUT_CHANGE),
  }),
  z.strictObject({
    kind: z.literal('definition'),
    name: StreamName,
    change: DefinitionInput.optional().describe(WITHOUT_CHANGE),
  }),
  z.strictObject({ kind: z.enum(['job', 'processor', 'route', 'group']), name: ResourceName }),
  z.strictObject({ kind: z.literal('dead-letters'), name: ResourceName.describe('Their consumer group.') }),
]);
export type LossQuestion = z.output<typeof LossQuestion>;

/** Counts what a deletion or a change would drop, so that a person can be asked first. */
@Injectable()
export class Losses {
  constructor(
    private readonly database: Database,
    private readonly streams: Streams,
    private readonly definitions: Definitions,
    private readonly groups: ConsumerGroups,
  ) {}

  async of(question: LossQuestion): Promise<Loss> {
    const { name } = question;
    switch (question.kind) {
      case 'stream':
        return this.streams.loss(name, question.change);
      case 'definition':
        return this.definitions.loss(name, question.change);
      case 'dead-letters':
        return lossOf({ deadLetters: (await this.#heldBy([await this.groups.get(name)])).deadLetters });
      case 'group':
        return this.#heldBy(await this.groups.find({ kind: READER_KIND, name }));
      default:
        return this.#heldBy(await this.groups.find({ kind: question.kind, consumer: name }));
    }
  }

  async #heldBy(groups: readonly GroupEntity[]): Promise<Loss> {
    const [counts] = await this.database.rows<Pick<Loss, 'deadLetters' | 'webhookRows'>>(
      `SELECT (SELECT count(*) FROM dead_letters WHERE group_id = ANY ($1)) AS "deadLetters",
              (SELECT coalesce(sum(events), 0) FROM webhook_outbox WHERE group_id = ANY ($1)) AS "webhookRows"`,
      [groups.map(({ id }) => id)],
    );
    return lossOf(counts!);
  }
}
