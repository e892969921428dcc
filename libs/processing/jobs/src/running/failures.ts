import { groupBy, itemAt, lastOf, must } from '#core/base';
import { encodeHeaders, RecordView, type LogRecord } from '#core/events';
import { DateTime, recordOf, toJson, type Cause, type Failure } from '#languages/stream-sql';
import type { EventLog } from '#platform/kafka';
import type { Checkpoint, Replay } from '#streams/leases';

/** A new fetch costs about as much as reading past so many records. */
const WORTH_A_FETCH = 5000;
const NO_HEADERS = encodeHeaders([]);

/** A part of a dead letter is one element of its message for one output. */
const partOf = (element: number | undefined, output: string) => `${element ?? ''}/${output.toLowerCase()}`;

/** Tells which outputs an element of a replayed dead letter is for. Nothing skips it. */
export type Replaying = (element: number | undefined) => readonly string[] | undefined;

/** So that no output gets an event twice. An output that the job no longer has is taken for any. */
export function replayingOf({ parts }: Replay, outputs: readonly string[]): Replaying {
  const missed = groupBy(parts ?? [], (part) => part.slice(0, part.indexOf('/')));
  return (element) => {
    const own = missed.get(`${element ?? ''}`) ?? missed.get('');
    const still = outputs.filter((output) =>
      own?.some((part) => part.slice(part.indexOf('/')) === partOf(undefined, output)),
    );
    return !parts || (own && still.length === 0) ? outputs : own && still;
  };
}

interface Letter {
  readonly cause: Cause;
  readonly reason: string;
  readonly parts: Set<string>;
  record: LogRecord | undefined;
}

/** The dead letters of one checkpoint. */
export class Failures {
  readonly #letters = new Map<string, Letter>();

  get count(): number {
    return this.#letters.size;
  }

  /** `current` is the record being read. A row that has waited in the state comes from an earlier one. */
  add({ cause, step, reason, outputs }: Failure, current: LogRecord | undefined): void {
    const { stream, partition, offset } = cause;
    const isCurrent = current?.offset === offset && current.partition === partition && current.stream === stream;
    const key = `${stream}/${partition}/${offset}`;
    const where = cause.element === undefined ? `In "${step}"` : `In "${step}", at element ${cause.element}`;
    const letter = this.#letters.get(key) ?? {
      cause,
      reason: `${where}: ${reason}`,
      parts: new Set(),
      // A copy, since the bytes of the record being read are soon used for others.
      record: isCurrent ? RecordView.of(current) : undefined,
    };
    for (const output of outputs) letter.parts.add(partOf(cause.element, output));
    this.#letters.set(key, letter);
  }

  /** A window's row is in no stream, so it is kept as it is, under an offset below 0. */
  addSummary(failure: Failure, number: number): void {
    const { cause, step, reason, time, values } = failure;
    const row = toJson(recordOf({ step, reason, time: DateTime.fromMicros(time), values }));
    const place = { ...cause, offset: -number, element: undefined };
    this.add({ ...failure, cause: place }, recordAt(place, row));
  }

  keep({ record, parts }: Replay, reason: string): void {
    this.#letters.set(`${record.stream}/${record.partition}/${record.offset}`, {
      cause: record,
      reason,
      parts: new Set(parts),
      record,
    });
  }

  /** State holds no whole records, so those of rows that failed after waiting there are read again. */
  async deadLetters(eventLog: EventLog): Promise<Checkpoint['deadLetters']> {
    const letters = [...this.#letters.values()];
    const lacking = letters.filter(({ record }) => !record).sort((a, b) => a.cause.offset - b.cause.offset);
    for (const own of groupBy(lacking, ({ cause }) => `${cause.stream}/${cause.partition}`).values()) {
      for (const run of runsOf(own)) {
        const wanted = new Map(run.map((letter) => [letter.cause.offset, letter]));
        for await (const record of eventLog.recordsIn({ ...itemAt(run, 0).cause, end: lastOf(run).cause.offset + 1 })) {
          const letter = wanted.get(record.offset);
          if (letter) letter.record = record;
        }
      }
    }
    return letters.map(({ cause, record, reason, parts }) =>
      record
        ? { record, reason, parts: [...parts] }
        : { record: recordAt(cause, ''), reason: `${reason} The stream no longer holds the event.` },
    );
  }
}

const recordAt = ({ stream, partition, offset, arrivalMs }: Cause, body: string): LogRecord => ({
  stream,
  partition,
  offset,
  arrivalMs: must(arrivalMs, 'a live event has an arrival'),
  key: null,
  headers: NO_HEADERS,
  body: Buffer.from(body),
});

function runsOf(letters: readonly Letter[]): Letter[][] {
  const runs: Letter[][] = [];
  for (const [index, letter] of letters.entries()) {
    if (letter.cause.offset - (letters[index - 1]?.cause.offset ?? -Infinity) > WORTH_A_FETCH) runs.push([]);
    lastOf(runs).push(letter);
  }
  return runs;
}
