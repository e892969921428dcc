import type { Command } from 'commander';
import type { AuditRecord } from '#core/api';
import { queryString } from '../api-paths.js';
import { hubFor, query, type CommonOptions } from '../define.js';
import { numberFrom } from '../option-values.js';
import { cell, show, table } from '../output.js';

export function addAuditCommand(program: Command): void {
  query(program, 'audit', 'List who has changed what, newest first', 'audit --limit 20')
    .option('--before <id>', 'only those before this one')
    .option('--limit <n>', 'how many', numberFrom(1, 1000), 100)
    .action(async (options: CommonOptions & { before?: string; limit: number }) => {
      const { before, limit } = options;
      const records = await hubFor(options).get<AuditRecord[]>(`/api/audit${queryString({ before, limit })}`);
      const more = records.length === limit ? `\nThere may be more: add --before ${records.at(-1)!.id}.` : '';
      show(options, records, () =>
        table(records, 'No changes are recorded.', {
          id: ({ id }) => id,
          time: ({ time }) => time,
          policy: ({ policy }) => policy,
          from: ({ address }) => address,
          request: ({ method, path }) => `${method} ${path}`,
          names: ({ names }) => cell(names.join(', '), 40),
          status: ({ status }) => status ?? 'unknown',
        }).concat(more),
      );
    });
}
