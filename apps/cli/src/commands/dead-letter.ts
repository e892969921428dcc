import type { Command } from 'commander';
import type { DeadLetterView } from '#core/api';
import { plural, TidegateError } from '#core/base';
import { queryString, route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { countLoss, demandConsent, withLossOption, type LossOptions } from '../losses.js';
import { numberFrom } from '../option-values.js';
import { cell, fields, say, show, table } from '../output.js';

type Selecting = CommonOptions & { readonly group?: string };

function assertOneOf(id: string | undefined, { group }: Selecting): void {
  if ((id === undefined) === (group === undefined))
    throw new TidegateError('input.invalid', 'Give either the id of a dead letter or --group.');
}

export function addDeadLetterCommands(program: Command): void {
  const deadLetter = noun(
    program,
    'dead-letter',
    'Look at events that could not be used, and replay them',
    'dead-letter list --group average',
  );

  query(deadLetter, 'list', 'List dead letters, oldest first', 'dead-letter list --group average')
    .option('--group <name>', 'only those of this consumer group')
    .option('--after <id>', 'only those after this one')
    .option('--limit <n>', 'how many', numberFrom(1, 100_000), 100)
    .action(async (options: Selecting & { after?: string; limit: number }) => {
      const { group: consumerGroup, after, limit } = options;
      const letters = await hubFor(options).get<DeadLetterView[]>(
        `/api/dead-letters${queryString({ consumerGroup, after, limit })}`,
      );
      const more = letters.length === limit ? `\nThere may be more: add --after ${letters.at(-1)!.id}.` : '';
      show(options, letters, () =>
        table(letters, 'No dead letters.', {
          id: ({ id }) => id,
          group: (letter) => letter.consumerGroup,
          device: ({ deviceId }) => deviceId,
          body: ({ body, bodyBase64 }) => cell(body ?? bodyBase64, 40),
          reason: ({ reason }) => reason,
        }).concat(more),
      );
    });

  query(deadLetter, 'show <id>', 'Show a dead letter whole', 'dead-letter show 7').action(
    async (id: string, options: CommonOptions) =>
      show(options, await hubFor(options).get<DeadLetterView>(route`/api/dead-letters/${id}`), (letter) =>
        fields({ ...letter }),
      ),
  );

  verb(deadLetter, 'replay [id]', 'Hand dead letters to their own group again', 'dead-letter replay --group average')
    .option('--group <name>', 'all those of this consumer group')
    .action(async (id: string | undefined, options: Selecting) => {
      assertOneOf(id, options);
      const [path, body] = id
        ? [route`/api/dead-letters/${id}/replay`]
        : ['/api/dead-letters/replay', { consumerGroup: options.group }];
      const { count } = await hubFor(options).call<{ count: number }>('POST', path, { body });
      say(`Replaying ${plural(count, 'dead letter')}.`);
    });

  withLossOption(verb(deadLetter, 'delete [id]', 'Delete dead letters', 'dead-letter delete 7'))
    .option('--group <name>', 'all those of this consumer group')
    .action(async (id: string | undefined, options: Selecting & LossOptions) => {
      assertOneOf(id, options);
      if (options.group !== undefined) {
        const { summary } = await countLoss(hubFor(options), { kind: 'dead-letters', name: options.group });
        await demandConsent(summary ? [`This would drop ${summary} of ${options.group}.`] : [], options);
      }
      const path = id ? route`/api/dead-letters/${id}` : route`/api/dead-letters?consumerGroup=${options.group!}`;
      say(`Deleted ${plural((await hubFor(options).call<{ count: number }>('DELETE', path)).count, 'dead letter')}.`);
    });
}
