import { createHash } from 'node:crypto';
import type { DefinitionView, HubLimits, PostAnswer } from '#core/api';
import { errorText, exactJson, plural, retry, TidegateError } from '#core/base';
import { describeFaults, EventChecker, typedEvents, type FileEvent, type FileEvents } from '#core/definitions';
import { queryString, route } from '../api-paths.js';
import { eventFile, readingOf, type FileChoices } from '../files.js';
import type { HubClient } from '../hub-client.js';
import { remark } from '../output.js';
import { Progress } from '../progress.js';

export interface UploadOptions extends FileChoices {
  readonly backfill?: boolean;
  readonly deadLetters?: boolean;
  readonly label?: string;
}

export interface Uploaded {
  accepted: number;
  deadLetters: number;
  /** Events that an earlier run has posted. */
  repeated: number;
}

const PART = { events: 5000, bytes: 1024 * 1024 };
const FAULTS_SHOWN = 20;
const PATIENCE_MS = 60_000;

const lineOf = ({ value, fault }: FileEvent) => (fault ? (value as string).replace(/[\r\n]/g, ' ') : exactJson(value));

/** Checks a whole file, and then sends it in parts. Each part's key follows from the events, so a rerun adds nothing twice. */
export class Upload {
  static async prepare(hub: HubClient, name: string, path: string, options: UploadOptions): Promise<Upload> {
    const file = eventFile(path, options);
    const definition = await hub.get<DefinitionView>(route`/api/definitions/${name}`);
    const { limits } = await hub.address();
    const reading = readingOf(options, limits);
    return new Upload(hub, definition, () => typedEvents(file, definition, reading), limits, options);
  }

  private constructor(
    private readonly hub: HubClient,
    private readonly definition: DefinitionView,
    private readonly read: () => FileEvents,
    private readonly limits: HubLimits,
    private readonly options: UploadOptions,
  ) {}

  async run(): Promise<Uploaded> {
    const { count, digest } = await this.#check();
    const progress = new Progress('Posting', count);
    const done: Uploaded = { accepted: 0, deadLetters: 0, repeated: 0 };
    let sent = 0;
    try {
      for await (const lines of this.#parts()) {
        const { accepted, deadLetters = 0, repeated } = await this.#send(lines, `${digest}/${sent}`);
        if (repeated) done.repeated += lines.length;
        else Object.assign(done, { accepted: done.accepted + accepted, deadLetters: done.deadLetters + deadLetters });
        progress.show((sent += lines.length));
      }
    } catch (error) {
      if (!(error instanceof TidegateError) || (sent === 0 && !isPassing(error))) throw error;
      throw new TidegateError(
        error.code,
        `Stopped after ${sent} of ${count} events. ${errorText(error)}`,
        'Run the same command again to go on.',
      );
    } finally {
      progress.end();
    }
    return done;
  }

  async #check(): Promise<{ count: number; digest: string }> {
    const { backfill, deadLetters, label, timeZone } = this.options;
    const checker = new EventChecker(this.definition, this.limits.maxMessageBytes).inZone(timeZone);
    const hash = createHash('sha256').update(JSON.stringify([backfill, deadLetters, label, timeZone]));
    const progress = new Progress('Checking');
    let count = 0;
    let faulty = 0;
    let lacksZone = false;
    try {
      for await (const events of this.read()) {
        hash.update(events.map((event) => `${lineOf(event)}\n`).join(''));
        for (const { line, value, fault } of events) {
          const faults = fault ? [] : (checker.admit(value).faults ?? []);
          const reason = fault ?? describeFaults(faults);
          lacksZone ||= faults.some(({ member }) => member === 'timeZone');
          if (reason && ++faulty <= FAULTS_SHOWN) remark(`Line ${line}: ${reason}`);
        }
        progress.show((count += events.length));
      }
    } finally {
      progress.end();
    }
    if (count === 0) throw new TidegateError('file.invalid', 'The file holds no events.');
    if (faulty === 0 || deadLetters) return { count, digest: hash.digest('base64url') };
    throw new TidegateError(
      'events.invalid',
      `Nothing was posted, since the definition refuses ${faulty} of ${plural(count, 'event')}.`,
      `Mend them, ${lacksZone ? 'give --time-zone, ' : ''}or add --dead-letters to post the rest and keep those.`,
    );
  }

  async *#parts(): AsyncGenerator<string[]> {
    const maxEvents = Math.min(PART.events, this.limits.maxRequestEvents);
    const maxBytes = Math.min(PART.bytes, this.limits.maxHttpBodyBytes);
    let lines: string[] = [];
    let bytes = 0;
    for await (const events of this.read()) {
      for (const line of events.map(lineOf)) {
        const size = Buffer.byteLength(line) + 1;
        if (lines.length === maxEvents || (lines.length > 0 && bytes + size > maxBytes)) {
          yield lines;
          [lines, bytes] = [[], 0];
        }
        lines.push(line);
        bytes += size;
      }
    }
    yield lines;
  }

  /** One at a time, so that the last event of a key in the file is the last sent. */
  #send(lines: readonly string[], key: string): Promise<PostAnswer> {
    const { backfill, deadLetters, timeZone } = this.options;
    const path =
      route`/api/events/${this.definition.name}` +
      queryString({ backfill, timeZone, onFault: deadLetters ? 'dead-letter' : undefined });
    const request = {
      body: Buffer.from(lines.join('\n')),
      headers: { 'content-type': 'application/x-ndjson', 'idempotency-key': key },
    };
    return retry(() => this.hub.call<PostAnswer>('POST', path, request), {
      signal: AbortSignal.timeout(PATIENCE_MS),
      onFailure(error, failures) {
        if (!isPassing(error)) throw error;
        if (failures === 3) remark(`${error.message} Trying again for up to ${PATIENCE_MS / 1000} s.`);
      },
    });
  }
}

const isPassing = (error: unknown): error is TidegateError =>
  error instanceof TidegateError && (error.kind === 'unavailable' || error.kind === 'full');
