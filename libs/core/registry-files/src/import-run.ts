import { clientIdOf, type ImportOutcome } from '#core/api';
import { errorText, isJsonObject, plainText, plural, sentence, TidegateError } from '#core/base';
import type { Entry, GoodLine, RegistryLine } from './registry-line.js';

export const LINES_A_ROUND = 1000;

export interface Refusal {
  /** It has Azure's name for the fault, if the entry was well formed. */
  readonly code?: string;
  readonly reason: string;
}

export const refusalOf = (faults: readonly { path: readonly PropertyKey[]; message: string }[]): Refusal => ({
  reason: faults
    .map(({ path, message }) => sentence(path.length > 0 ? `${path.join('.')}: ${message}` : message))
    .join(' '),
});

/** It stores entries that name no identity twice, but for those that it returns. */
type Store = (entries: readonly Entry[]) => Promise<ReadonlyMap<Entry, Refusal>>;

/** It is told after each round how many devices are in, and which lines have been refused since the last. */
type OnRound = (devices: number, refused: ImportOutcome['refused']) => void;

function withAuthority(entry: Entry, authority: string | undefined): Entry {
  const { authentication } = entry;
  const isCaSigned = isJsonObject(authentication) && /^certificateAuthority$/i.test(String(authentication.type));
  return isCaSigned ? { ...entry, authority: entry.authority ?? authority } : entry;
}

const modeOf = ({ importMode }: Entry) => String(importMode).toLowerCase();

/** This lets a file that says "create" or "delete" be repeated too. */
const isMetAlready = (entry: Entry, { code = '' }: Refusal) =>
  modeOf(entry) === 'create' ? code.includes('AlreadyExists') : modeOf(entry) === 'delete' && code.endsWith('NotFound');

export class ImportRun {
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
    private readonly store: Store,
    private readonly authority: string | undefined,
    private readonly onRound?: OnRound,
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
    const { outcome } = this;
    const refusals = await this.store(lines.map(({ entry }) => entry));
    for (const { line, entry } of lines) {
      const refusal = refusals.get(entry);
      if (!refusal) outcome[modeOf(entry).startsWith('delete') ? 'deleted' : entry.moduleId ? 'modules' : 'devices']++;
      else if (isMetAlready(entry, refusal)) outcome.unchanged++;
      else outcome.refused.push({ line, reason: refusal.reason });
    }
    const news = outcome.refused.splice(this.#told).sort((a, b) => a.line - b.line);
    for (const refusal of news) this.#told = outcome.refused.push(refusal);
    this.onRound?.(outcome.devices, news);
  }
}
