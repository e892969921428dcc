import { RecordView, type Origin } from '#core/events';
import { BLOCK_ROWS, type Block } from '#languages/stream-sql';

/** Records that follow each other in one batch, and have one arrival, one origin and one standing as history. */
export class RecordBlock implements Block {
  stream = '';
  partition = 0;
  arrivalMs = 0;
  /** The task that emitted them, if one did. */
  origin: string | undefined;
  isHistory = false;
  bytes: Buffer = Buffer.alloc(0);
  start = 0;
  end = 0;
  readonly offsets = new Float64Array(BLOCK_ROWS);
  readonly sequences = new Float64Array(BLOCK_ROWS);
  readonly keyStarts = new Int32Array(BLOCK_ROWS);
  readonly keyEnds = new Int32Array(BLOCK_ROWS);
  readonly bodyStarts = new Int32Array(BLOCK_ROWS);
  readonly bodyEnds = new Int32Array(BLOCK_ROWS);
  readonly #ends = new Int32Array(BLOCK_ROWS);

  get isEmpty(): boolean {
    return this.start === this.end;
  }

  /** Returns false for one that must begin another block. */
  add(record: RecordView, origin: Origin | undefined, isHistory: boolean): boolean {
    if (this.isEmpty) this.#begin(record, origin, isHistory);
    else if (!this.#goesOnWith(record, origin, isHistory)) return false;
    const row = this.end++;
    this.offsets[row] = record.offset;
    if (origin) this.sequences[row] = origin.sequence;
    this.keyStarts[row] = record.keyAt;
    this.keyEnds[row] = record.keyEnd;
    this.bodyStarts[row] = record.bodyAt;
    this.bodyEnds[row] = record.headersAt;
    this.#ends[row] = record.end;
    return true;
  }

  recordAt(row: number): RecordView {
    const { stream, partition, offsets, arrivalMs, bytes, keyStarts, keyEnds, bodyStarts, bodyEnds } = this;
    return new RecordView(
      stream,
      partition,
      offsets[row]!,
      arrivalMs,
      bytes,
      keyStarts[row]!,
      keyEnds[row]!,
      bodyStarts[row]!,
      bodyEnds[row]!,
      this.#ends[row]!,
    );
  }

  #begin({ stream, partition, arrivalMs, bytes }: RecordView, origin: Origin | undefined, isHistory: boolean): void {
    Object.assign(this, { stream, partition, arrivalMs, bytes, origin: origin?.origin, isHistory, start: 0, end: 0 });
  }

  #goesOnWith({ bytes, arrivalMs }: RecordView, origin: Origin | undefined, isHistory: boolean): boolean {
    if (this.end === BLOCK_ROWS || bytes !== this.bytes || arrivalMs !== this.arrivalMs) return false;
    if (isHistory !== this.isHistory || origin?.origin !== this.origin) return false;
    return !origin || origin.sequence > this.sequences[this.end - 1]!;
  }
}
