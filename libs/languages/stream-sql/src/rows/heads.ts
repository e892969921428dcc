// Beside its values a row has a head of a few numbers: its time, whose clock gave that, and the event that it comes from.

/** This is the event that a row comes from. For a row made from several, it is the latest. */
export interface Cause {
  /** This is a stream, or a file. */
  readonly stream: string;
  readonly partition: number;
  /** In a file, this is the line. */
  readonly offset: number;
  /** This is its place in a message that holds several events. */
  readonly element?: number;
  /** A file's events may have none. */
  readonly arrivalMs?: number;
  /** A job or a processor wrote it. */
  readonly isRelayed?: boolean;
  /** It is history or backfill, which sends no commands. */
  readonly isMuted?: boolean;
  /** It is muted only because it came before the job went live, and is no backfill. This is written, and not read back. */
  readonly wasLive?: boolean;
  /** The row sums up a window, so no one event is to blame if it fails. */
  readonly isSummary?: boolean;
}

/** Times count microseconds since 1970. A sender is the id of its clock, or 0. The last four numbers are the cause. */
export const HEAD = { time: 0, sender: 1, arrivalMs: 2, details: 3, offset: 4, partition: 5 } as const;
export const HEAD_SIZE = 6;
export const CAUSE_SIZE = 4;

/**
 * The details are the low bits, the number of the stream, the high bits, and then one more than the element.
 * A `silent` cause is a reading that was carried through a pane with no other, and has that pane's end as its arrival.
 */
export const FLAG = { relayed: 1, muted: 2, summary: 4, early: 8, wasLive: 16_384, silent: 32_768 } as const;
export const A_STREAM = 16;
export const AN_ELEMENT = 65_536;

export const numberOfStream = (streams: string[], stream: string): number =>
  streams.includes(stream) ? streams.indexOf(stream) : streams.push(stream) - 1;

export function writeHead(heads: Float64Array, row: number, cause: Omit<Cause, 'stream'>, element = -1): void {
  const at = row * HEAD_SIZE;
  const flags =
    (cause.isRelayed ? FLAG.relayed : 0) | (cause.isMuted ? FLAG.muted : 0) | (cause.wasLive ? FLAG.wasLive : 0);
  heads[at + HEAD.time] = Math.round((cause.arrivalMs ?? 0) * 1000);
  heads[at + HEAD.sender] = 0;
  heads[at + HEAD.arrivalMs] = cause.arrivalMs ?? NaN;
  heads[at + HEAD.details] = (element + 1) * AN_ELEMENT + flags + (cause.isSummary ? FLAG.summary : 0);
  heads[at + HEAD.offset] = cause.offset;
  heads[at + HEAD.partition] = cause.partition;
}

export function copyHead(from: Float64Array, fromRow: number, to: Float64Array, row: number): void {
  const fromAt = fromRow * HEAD_SIZE;
  const at = row * HEAD_SIZE;
  to[at] = from[fromAt]!;
  to[at + 1] = from[fromAt + 1]!;
  to[at + 2] = from[fromAt + 2]!;
  to[at + 3] = from[fromAt + 3]!;
  to[at + 4] = from[fromAt + 4]!;
  to[at + 5] = from[fromAt + 5]!;
}

export function causeIn(heads: Float64Array, row: number, streams: readonly string[]): Cause {
  const at = row * HEAD_SIZE;
  const details = heads[at + HEAD.details]!;
  const arrivalMs = heads[at + HEAD.arrivalMs]!;
  return {
    stream: streams[(details & (FLAG.wasLive - 1)) >> 4] ?? '',
    partition: heads[at + HEAD.partition]!,
    offset: heads[at + HEAD.offset]!,
    element: details < AN_ELEMENT ? undefined : Math.floor(details / AN_ELEMENT) - 1,
    arrivalMs: Number.isNaN(arrivalMs) ? undefined : arrivalMs,
    isRelayed: (details & FLAG.relayed) !== 0,
    isMuted: (details & FLAG.muted) !== 0,
    isSummary: (details & FLAG.summary) !== 0,
  };
}

/** Tells whether the second of two causes counts. A live event outranks history, since it may switch a machine. */
export const isLaterCause = (firstMs: number, firstDetails: number, ms: number, details: number): boolean =>
  ((firstDetails ^ details) & FLAG.muted) === 0 ? !(ms < firstMs) : (details & FLAG.muted) === 0;
