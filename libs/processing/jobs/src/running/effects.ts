import type { JobOutput, WebhookTarget } from '#core/api';
import type { CommandRequest } from '#core/device-model';
import { STRUCTURED_TYPE, type LogPosition } from '#core/events';
import { JobHalt, type Row, type SqlRecord } from '#languages/stream-sql';
import type { Checkpoint } from '#streams/leases';
import type { WebhookRequests } from '#streams/outbox';
import { identityIn } from '../hub-fields.js';
import { commandOf, eventOf } from './output-rows.js';

const FULL_LENGTH = { least: 2 * 1024 * 1024, most: 8 * 1024 * 1024 };
/** Their checkpoint locks their devices. */
const FULL_COMMANDS = 20_000;
/** What one event or one window gives cannot be split over checkpoints. */
const MOST_LENGTH = 128 * 1024 * 1024;
const BATCH_TYPE = 'application/cloudevents-batch+json';
const REQUEST = { events: 100, length: 256 * 1024 };

interface Request {
  readonly output: string;
  readonly target: WebhookTarget;
  readonly contentType: string;
  readonly events: string[];
  length: number;
}

/** The rows of one checkpoint, as what they become. */
export class Effects {
  readonly #emits: Checkpoint['emits'][number][] = [];
  readonly #commands: CommandRequest[] = [];
  readonly #requests: Request[] = [];
  readonly #withheld = { commands: 0, webhookRows: 0 };
  #rows = 0;
  #length = 0;

  constructor(
    private readonly maxMessageBytes: number,
    private readonly isMutedSince: (cause: LogPosition) => boolean,
  ) {}

  get isEmpty(): boolean {
    return this.#rows === 0;
  }

  /** Each checkpoint writes the state that is new, so a task with much of that gathers more rows for one. */
  isFullBeside(stateBytes: number): boolean {
    if (this.#commands.length >= FULL_COMMANDS) return true;
    return this.#length >= Math.max(FULL_LENGTH.least, Math.min(FULL_LENGTH.most, stateBytes));
  }

  /** `clockMs` is the arrival time that the query has come to. */
  add(name: string, output: JobOutput, record: SqlRecord, { cause, time }: Row, clockMs: number): void {
    const isHistory = cause.isMuted === true || this.isMutedSince(cause);
    if ('commands' in output) {
      const command = commandOf(record, output);
      // What waited for a window's end was caused then, or a long window's command would have expired already.
      const arrivalMs = Math.max(cause.arrivalMs!, Math.min(clockMs, Math.floor(time / 1000)));
      if (isHistory) this.#withheld.commands++;
      else
        this.#commands.push({
          ...command,
          cause: { stream: cause.stream, partition: cause.partition, offset: cause.offset, arrivalMs },
        });
      return this.#count(command.body.length);
    }
    const event = eventOf(record, 'stream' in output ? output.key : undefined, this.maxMessageBytes);
    if ('webhook' in output && !isHistory) {
      const contentType = event.contentType === STRUCTURED_TYPE ? BATCH_TYPE : event.contentType;
      return this.addToRequest(name, output.webhook, { json: event.json, contentType });
    }
    this.#count(event.json.length);
    if ('webhook' in output) return void this.#withheld.webhookRows++;
    this.#emits.push({
      stream: 'stream' in output ? output.stream : output.definition,
      key: event.key === undefined ? null : Buffer.from(event.key),
      body: Buffer.from(event.json),
      contentType: event.contentType,
      properties: [],
      inherited: identityIn(record),
      backfill: isHistory,
      arrivalMs: cause.arrivalMs,
    });
  }

  /** `contentType` is that of the request. */
  addToRequest(
    output: string,
    target: WebhookTarget,
    { json, contentType }: Record<'json' | 'contentType', string>,
  ): void {
    this.#count(json.length);
    let request = this.#requests.findLast((request) => request.output === output);
    if (
      request?.contentType !== contentType ||
      request.events.length === REQUEST.events ||
      request.length + json.length > REQUEST.length
    )
      this.#requests.push((request = { output, target, contentType, events: [], length: 0 }));
    request.events.push(json);
    request.length += json.length;
  }

  toCheckpoint(): Partial<Checkpoint> {
    const requests = this.#requests.map(({ output, target, contentType, events }) => ({
      output,
      target,
      contentType,
      body: `[${events.join()}]`,
      events: events.length,
    }));
    const { commands: withheldCommands, webhookRows: withheldRows } = this.#withheld;
    const rows: WebhookRequests | undefined =
      requests.length + withheldRows > 0 ? { requests, withheldRows } : undefined;
    return { emits: this.#emits, commands: this.#commands, withheldCommands, rows };
  }

  #count(length: number): void {
    this.#rows++;
    if ((this.#length += length + 100) > MOST_LENGTH)
      throw new JobHalt(`One event or window gives rows of over ${MOST_LENGTH} bytes in all.`);
  }
}
