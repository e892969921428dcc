import type { HubLimits } from '#core/api';
import { errorText, isJsonObject, plainText, plural, TidegateError } from '#core/base';
import { clientIdOf } from '../api-paths.js';
import { batchesOf } from '../batches.js';
import type { CommonOptions } from '../define.js';
import { eventFile, readingOf, type FileChoices } from '../files.js';
import type { HubClient } from '../hub-client.js';
import { remark, show } from '../output.js';
import { Progress } from '../progress.js';
import { sendEntries, type Refusal } from './bulk.js';
import type { Entry, GoodLine, RegistryLine } from './registry-line.js';
import { registryLines } from './registry-lines.js';

const LINES_A_ROUND = 1000;

export type ImportOptions = CommonOptions & FileChoices & { readonly authority?: string };

export async function importRegistry(hub: HubClient, path: string, options: ImportOptions): Promise<void> {
  if (/\.(xlsx?|ods)$/i.test(path))
    throw new TidegateError('file.invalid', `${path} is a workbook.`, 'Save the sheet as CSV.');
  const file = eventFile(path, { format: 'csv' });
  const { limits } = await hub.address();
  // With its metadata, a twin can be far larger than a message.
  const reading = readingOf(options, { ...limits, maxMessageBytes: limits.maxHttpBodyBytes / 2 });
  const run = new ImportRun(hub, limits, options.authority);
  await run.take(registryLines(file, reading));

  const { devices, modules, deleted, unchanged, refused } = run.outcome;
  show(options, run.outcome, () =>
    [
      `Imported ${plural(devices, 'device')}${modules > 0 ? ` and ${plural(modules, 'module')}` : ''}.`,
      deleted > 0 && `Deleted ${deleted}, as their importMode says.`,
      unchanged > 0 && `Left ${unchanged} as they are, since their importMode was met already.`,
      refused.length > 0 && `Refused ${plural(refused.length, 'line')}. Mend the file, and import it again.`,
    ]
      .filter(Boolean)
      .join(' '),
  );
  if (refused.length > 0) process.exitCode = 1;
}

function withAuthority(entry: Entry, authority: string | undefined): Entry {
  const { authentication } = entry;
  const isCaSigned = isJsonObject(authentication) && /^certificateAuthority$/i.test(String(authentication.type));
  return isCaSigned ? { ...entry, authority: entry.authority ?? authority } : entry;
}

const modeOf = ({ importMode }: Entry) => String(importMode).toLowerCase();

/** So that a file which says "create" or "delete" can be repeated too. */
const isMetAlready = (entry: Entry, { code = '' }: Refusal) =>
  modeOf(entry) === 'create' ? code.includes('AlreadyExists') : modeOf(entry) === 'delete' && code.endsWith('NotFound');

class ImportRun {
  readonly outcome = {
    devices: 0,
    modules: 0,
    deleted: 0,
    unchanged: 0,
    refused: [] as { line: number; reason: string }[],
  };
  readonly #progress = new Progress('Importing', undefined, 'devices');
  readonly #firstLines = new Map<string, number>();
  /** Modules whose device has not come yet. They go last. */
  readonly #early: GoodLine[] = [];
  #told = 0;

  constructor(
    private readonly hub: HubClient,
    private readonly limits: HubLimits,
    private readonly authority: string | undefined,
  ) {}

  async take(pieces: AsyncIterable<readonly RegistryLine[]>): Promise<void> {
    const waiting: GoodLine[] = [];
    let sending = Promise.resolve();
    try {
      for await (const lines of pieces) {
        for (const line of lines) this.#sort(line, waiting);
        while (waiting.length >= LINES_A_ROUND) {
          // The next round is read while the hub stores this one. Its failure is met at the next wait.
          await sending;
          sending = this.#send(waiting.splice(0, LINES_A_ROUND));
          sending.catch(() => {});
        }
      }
      await sending;
      await this.#send(waiting.concat(this.#early));
    } catch (error) {
      await sending.catch(() => {});
      const { devices } = this.outcome;
      if (!(error instanceof TidegateError) || devices === 0) throw error;
      throw new TidegateError(
        error.code,
        errorText(error),
        `${plural(devices, 'device')} went in before that. The import can be repeated.`,
      );
    } finally {
      this.#progress.end();
    }
  }

  #sort(given: RegistryLine, waiting: GoodLine[]): void {
    const { line } = given;
    if ('fault' in given) return void this.outcome.refused.push({ line, reason: given.fault });
    const { id, moduleId } = given.entry;
    const clientId = clientIdOf(id, moduleId);
    const first = this.#firstLines.get(clientId);
    if (first)
      return void this.outcome.refused.push({
        line,
        reason: `"${plainText(clientId, 260)}" is at line ${first} already.`,
      });
    this.#firstLines.set(clientId, line);
    (moduleId && !this.#firstLines.has(id) ? this.#early : waiting).push({
      line,
      entry: withAuthority(given.entry, this.authority),
    });
  }

  async #send(lines: readonly GoodLine[]): Promise<void> {
    const { outcome } = this;
    for (const batch of batchesOf(lines, ({ entry }) => entry, this.limits)) {
      const answer = await sendEntries(
        this.hub,
        batch.map(({ entry }) => entry),
      );
      const refusals = new Map(answer.map((refusal) => [refusal.index, refusal]));
      for (const [index, { line, entry }] of batch.entries()) {
        const refusal = refusals.get(index);
        if (!refusal)
          outcome[modeOf(entry).startsWith('delete') ? 'deleted' : entry.moduleId ? 'modules' : 'devices']++;
        else if (isMetAlready(entry, refusal)) outcome.unchanged++;
        else outcome.refused.push({ line, reason: refusal.reason });
      }
    }
    this.#tellRefusals();
    this.#progress.show(outcome.devices);
  }

  #tellRefusals(): void {
    const { refused } = this.outcome;
    for (const refusal of refused.splice(this.#told).sort((a, b) => a.line - b.line)) {
      this.#progress.end();
      remark(`Line ${refusal.line}: ${refusal.reason}`);
      this.#told = refused.push(refusal);
    }
  }
}
