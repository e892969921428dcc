import { itemAt } from '#core/base';
import { RecordView, viewOf, type LogRecord } from '#core/events';

/** These are records of one partition on their way to a child process. Their bytes go through a pipe of their own. */
export interface PackedRecords {
  readonly stream: string;
  readonly partition: number;
  /** For each record it has the offset, the arrival, and the places of its parts among the bytes. */
  readonly numbers: Float64Array;
  readonly byteLength: number;
}

const NUMBERS_A_RECORD = 7;

interface Run {
  readonly bytes: Buffer;
  readonly start: number;
  end: number;
}

/** Records that follow each other in one of Kafka's batches make one piece, and nothing is copied. */
export function pack(records: readonly LogRecord[]): { packed: PackedRecords; pieces: Buffer[] } {
  const { stream, partition } = itemAt(records, 0);
  const numbers = new Float64Array(records.length * NUMBERS_A_RECORD);
  const runs: Run[] = [];
  let run: Run | undefined;
  let shift = 0;
  let at = 0;
  for (const record of records) {
    const { offset, arrivalMs, bytes, keyAt, keyEnd, bodyAt, headersAt, end } = viewOf(record);
    const start = keyAt < 0 ? keyEnd : keyAt;
    if (bytes !== run?.bytes || start < run.end) {
      shift += (run?.end ?? 0) - start;
      runs.push((run = { bytes, start, end }));
    }
    run.end = end;
    numbers[at++] = offset;
    numbers[at++] = arrivalMs;
    numbers[at++] = keyAt < 0 ? keyAt : keyAt + shift;
    numbers[at++] = keyEnd + shift;
    numbers[at++] = bodyAt + shift;
    numbers[at++] = headersAt + shift;
    numbers[at++] = end + shift;
  }
  const pieces = runs.map(({ bytes, start, end }) => bytes.subarray(start, end));
  return { packed: { stream, partition, numbers, byteLength: (run?.end ?? 0) + shift }, pieces };
}

export function unpack({ stream, partition, numbers }: PackedRecords, bytes: Buffer): LogRecord[] {
  const records: LogRecord[] = [];
  let at = 0;
  const next = () => numbers[at++]!;
  const place = () => next() | 0;
  while (at < numbers.length)
    records.push(new RecordView(stream, partition, next(), next(), bytes, place(), place(), place(), place(), place()));
  return records;
}
