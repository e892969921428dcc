/** This is written to a stream. `headers` keeps Kafka's encoding, so they are decoded only when asked for. */
export interface NewRecord {
  readonly key: Buffer | null;
  readonly headers: Buffer;
  readonly body: Buffer;
}

export interface LogPosition {
  readonly stream: string;
  readonly partition: number;
  readonly offset: number;
}

export interface LogRecord extends NewRecord, LogPosition {
  /** This is when the broker appended it. */
  readonly arrivalMs: number;
}

/** What is read from the log is a view of its batch. This can be spread, or sent to another process. */
export function plainRecord({ stream, partition, offset, arrivalMs, key, headers, body }: LogRecord): LogRecord {
  return { stream, partition, offset, arrivalMs, key, headers, body };
}

/** This is an offset that the log does not hold: retention has passed it, or it lies beyond the end. */
export interface Gap extends LogPosition {
  readonly resumedAt: number;
  readonly logEnd: number;
}

/** These are the records of one of Kafka's batches, checked and still encoded. */
export interface RecordBatch {
  readonly records: Buffer;
  readonly baseOffset: number;
  readonly baseTimeMs: number;
  readonly hasAppendTime: boolean;
}

/** This is the next stretch of one partition. */
export interface Slice {
  readonly stream: string;
  readonly partition: number;
  readonly batches: readonly RecordBatch[];
  /** These are the same, decoded when they are first asked for. */
  readonly records: readonly LogRecord[];
  /** This is where reading goes on. It may lie past the last record, since not every offset holds an event. */
  readonly nextOffset: number;
  readonly bytes: number;
  /** The log held more than one fetch could take. */
  readonly isBehind?: boolean;
  /** This is how far the partition could be read as it was fetched. */
  readonly logEnd?: number;
  readonly gap?: Gap;
  /** Lets the reader overwrite its bytes, and so those of its records. It may be called once, or never. */
  readonly release?: () => void;
}

export interface RecordReader {
  /**
   * Waits for more of any partition, and may give nothing. After a failure it can be called again.
   * A slice has at most `bytes`, or else one whole batch.
   */
  read(bytes?: number): Promise<Slice[]>;
  close(): void;
}
