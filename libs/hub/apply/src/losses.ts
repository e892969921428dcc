import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { DefinitionInput, kindNamed, StreamChange, type Loss } from '#core/api';
import { ResourceName, StreamName, type JsonObject } from '#core/base';
import { Database } from '#platform/postgres';
import { Resources } from '#platform/resources';
import { ConsumerGroups } from '#streams/groups';
import { lossOf } from '#streams/streams';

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
  z.strictObject({ kind: z.enum(['job', 'processor', 'route', 'decoder', 'group']), name: ResourceName }),
  z.strictObject({ kind: z.literal('dead-letters'), name: ResourceName.describe('Their consumer group.') }),
]);
export type LossQuestion = z.output<typeof LossQuestion>;

/** Counts what a deletion or a change would drop, so that a person can be asked first. */
@Injectable()
export class Losses {
  constructor(
    private readonly database: Database,
    private readonly resources: Resources,
    private readonly groups: ConsumerGroups,
  ) {}

  async of({ kind, name, ...question }: LossQuestion): Promise<Loss> {
    if (kind === 'dead-letters') {
      await this.groups.get(name);
      return lossOf({ deadLetters: (await this.groups.loss({ name })).deadLetters });
    }
    const store = this.resources.storeOf(kindNamed(kind));
    const change = 'change' in question ? (question.change as JsonObject) : undefined;
    // Counting the rows of a large data set may take longer than a statement of the pool may.
    const loss = await this.database.longTransaction(async (sql) => 'loss' in store && store.loss?.(sql, name, change));
    return loss || lossOf({});
  }
}
