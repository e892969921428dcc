import { Batcher, eventFile, readingOf, type FileChoices, type Reporter } from '#clients/files';
import { clientIdOf, type HubClient } from '#core/api';
import { errorText, exactJson, isJsonObject, plainText, plural, TidegateError } from '#core/base';
import { sendEntries, type Refusal } from './bulk.js';
import type { Entry, GoodLine, RegistryLine } from '#core/registry-files';
import { registryLines } from '#core/registry-files';

const LINES_A_ROUND = 1000;

export type ImportOptions = FileChoices & { readonly authority?: string };

export async function importRegistry(hub: HubClient, path: string, options: ImportOptions, reporter: Reporter) {
  if (/\.(xlsx?|ods)$/i.test(path))
    throw new TidegateError('file.invalid', `${path} is a workbook.`, 'Save the sheet as CSV.');
  const file = eventFile(path, { format: 'csv' });
  const { limits } = await hub.call('GET /api/hub');
  // With its metadata, a twin can be far larger than a message.
  const maxBytes = limits.maxHttpBodyBytes / 2;
  const run = new ImportRun(hub, maxBytes, options.authority, reporter);
  await run.take(registryLines(file, readingOf(options, { ...limits, maxMessageBytes: maxBytes }, reporter.remark)));
  return run.outcome;
}

function withAuthority(entry: Entry, authority: string | undefined): Entry {
  const { authentication } = entry;
  const isCaSigned = isJsonObject(authentication) && /^certificateAuthority$/i.test(String(authentication.type));
  return isCaSigned ? { ...entry, authority: entry.authority ?? authority } : entry;
}

const modeOf = ({ importMode }: Entry) => String(importMode).toLowerCase();

/** This lets a file that says "create" or "delete" be repeated too. */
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
  readonly #firstLines = new Map<string, number>();
  /** Modules whose device has not come yet go last. */
  readonly #early: GoodLine[] = [];
  #told = 0;

  constructor(
    private readonly hub: HubClient,
    private readonly maxBytes: number,
    private readonly authority: string | undefined,
    private readonly reporter: Reporter,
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
      const remedy = `${plural(devices, 'device')} went in before that. The import can be repeated.`;
      throw new TidegateError(error.code, errorText(error), remedy);
    }
  }

  #sort(given: RegistryLine, waiting: GoodLine[]): void {
    const { line } = given;
    const refuse = (reason: string) => void this.outcome.refused.push({ line, reason });
    if ('fault' in given) return refuse(given.fault);
    const { id, moduleId } = given.entry;
    const clientId = clientIdOf(id, moduleId);
    const first = this.#firstLines.get(clientId);
    if (first) return refuse(`"${plainText(clientId, 260)}" is at line ${first} already.`);
    this.#firstLines.set(clientId, line);
    const queue = moduleId && !this.#firstLines.has(id) ? this.#early : waiting;
    queue.push({ line, entry: withAuthority(given.entry, this.authority) });
  }

  async #send(lines: readonly GoodLine[]): Promise<void> {
    const batcher = new Batcher<GoodLine>(LINES_A_ROUND, this.maxBytes);
    for (const line of lines) {
      const full = batcher.add(line, Buffer.byteLength(exactJson(line.entry)));
      if (full) await this.#sendBatch(full);
    }
    await this.#sendBatch(batcher.take());

    const { refused, devices } = this.outcome;
    for (const refusal of refused.splice(this.#told).sort((a, b) => a.line - b.line)) {
      this.reporter.remark(`Line ${refusal.line}: ${refusal.reason}`);
      this.#told = refused.push(refusal);
    }
    this.reporter.progress('Importing', devices, 'devices');
  }

  async #sendBatch(batch: readonly GoodLine[]): Promise<void> {
    const { outcome } = this;
    const entries = batch.map(({ entry }) => entry);
    const refusals = await sendEntries(this.hub, entries);
    for (const { line, entry } of batch) {
      const refusal = refusals.get(entry);
      if (!refusal) outcome[modeOf(entry).startsWith('delete') ? 'deleted' : entry.moduleId ? 'modules' : 'devices']++;
      else if (isMetAlready(entry, refusal)) outcome.unchanged++;
      else outcome.refused.push({ line, reason: refusal.reason });
    }
  }
}
