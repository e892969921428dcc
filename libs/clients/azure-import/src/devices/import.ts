import { eventFile, readingOf, type FileChoices, type Reporter } from '#clients/files';
import type { HubClient } from '#core/api';
import { TidegateError } from '#core/base';
import { ImportRun, registryLines } from '#core/registry-files';
import { sendEntries } from './bulk.js';

export type ImportOptions = FileChoices & { readonly authority?: string };

export async function importRegistry(hub: HubClient, path: string, options: ImportOptions, reporter: Reporter) {
  if (/\.(xlsx?|ods)$/i.test(path))
    throw new TidegateError('file.invalid', `${path} is a workbook.`, 'Save the sheet as CSV.');
  const file = eventFile(path, { format: 'csv' });
  const { limits } = await hub.call('GET /api/hub');
  // With its metadata, a twin can be far larger than a message.
  const maxBytes = limits.maxHttpBodyBytes / 2;
  const run = new ImportRun(
    (entries) => sendEntries(hub, entries, maxBytes),
    options.authority,
    (devices, refused) => {
      for (const { line, reason } of refused) reporter.remark(`Line ${line}: ${reason}`);
      reporter.progress('Importing', devices, 'devices');
    },
  );
  await run.take(registryLines(file, readingOf(options, { ...limits, maxMessageBytes: maxBytes }, reporter.remark)));
  return run.outcome;
}
