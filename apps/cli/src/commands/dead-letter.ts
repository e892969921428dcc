import { plural, TidegateError } from '#core/base';
import type { CliCommand, Run } from '../cli-command.js';
import { demandConsent, lossOf, lossOption, type LossOptions } from '../losses.js';
import { numberFrom } from '../option-values.js';
import { cell, fields, lines, moreAfter, table } from '../output.js';

type Selecting = LossOptions & { readonly group?: string };

function selectionOf(id: string | undefined, { group }: Selecting): { id: string } | { consumerGroup: string } {
  if (id !== undefined && group === undefined) return { id };
  if (id === undefined && group !== undefined) return { consumerGroup: group };
  throw new TidegateError('input.invalid', 'Give either the id of a dead letter or --group.');
}

export function addDeadLetterCommands(program: CliCommand): void {
  const about = 'Look at events that could not be used, and replay them';
  const deadLetter = program.noun('dead-letter', about, 'list --group average');

  deadLetter
    .query('list', 'List dead letters, oldest first', '--group average')
    .option('--group <name>', 'only those of this consumer group')
    .option('--device <id>', 'only those of this device')
    .option('--contains <text>', 'only those with this in their reason or body')
    .option('--after <id>', 'only those after this one')
    .option('--limit <n>', 'how many', numberFrom(1, 100_000), 100)
    .run(
      async ({
        hub,
        show,
        options: { group, device, ...page },
      }: Run<{ group?: string; device?: string; limit: number }>) => {
        const letters = await hub.call('GET /api/dead-letters', {
          query: { consumerGroup: group, deviceId: device, ...page },
        });
        const list = table(letters, 'No dead letters.', {
          id: 'id',
          group: 'consumerGroup',
          device: 'deviceId',
          body: ({ body, bodyBase64 }) => cell(body ?? bodyBase64, 40),
          reason: 'reason',
        });
        show(letters, lines(list, moreAfter(letters, page.limit, '--after')));
      },
    );

  deadLetter.query('show <id>', 'Show a dead letter whole', '7').run(async ({ hub, show }: Run, id: string) => {
    const letter = await hub.call('GET /api/dead-letters/:id', { id });
    show(letter, fields(letter));
  });

  deadLetter
    .verb('replay [id]', 'Hand dead letters to their own group again', '--group average')
    .option('--group <name>', 'all those of this consumer group')
    .run(async (run: Run<Selecting>, id?: string) => {
      const chosen = selectionOf(id, run.options);
      const { count } = await ('id' in chosen
        ? run.hub.call('POST /api/dead-letters/:id/replay', chosen)
        : run.hub.call('POST /api/dead-letters/replay', { body: chosen }));
      return `Replaying ${plural(count, 'dead letter')}.`;
    });

  deadLetter
    .verb('delete [id]', 'Delete dead letters', '7')
    .with(lossOption)
    .option('--group <name>', 'all those of this consumer group')
    .run(async (run: Run<Selecting>, id?: string) => {
      const chosen = selectionOf(id, run.options);
      const { hub, options } = run;
      const lost = options.group && (await lossOf(hub, { kind: 'dead-letters', name: options.group }));
      await demandConsent(lost ? [`This would drop ${lost} of ${options.group}.`] : [], options);
      const { count } = await ('id' in chosen
        ? hub.call('DELETE /api/dead-letters/:id', chosen)
        : hub.call('DELETE /api/dead-letters', { query: chosen }));
      return `Deleted ${plural(count, 'dead letter')}.`;
    });
}
