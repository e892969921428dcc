import type { Cause } from '../run/row.js';
import type { Entry, Packing } from '../state/store.js';
import type { Value } from '../values/value.js';

/** These are rows of one group that are always in the same windows. */
export interface Part {
  /** When it is due. */
  readonly time: number;
  /** In a session, this is the time of its last row. Otherwise it is `time`. */
  last: number;
  readonly keys: readonly Value[];
  readonly partials: unknown[];
  cause: Cause;
}

export const byAge = (a: Entry<Part>, b: Entry<Part>): number => a.item.time - b.item.time || a.order - b.order;

type Rarities = Partial<Pick<Part, 'last'>> & Pick<Cause, 'element' | 'isRelayed' | 'isSummary'>;

// docs/internals/formats.md is the contract; a change here needs a new version there.
export type PackedPart = [
  time: number,
  keys: Part['keys'],
  partials: unknown[],
  stream: string,
  partition: number,
  offset: number,
  arrivalMs: number | null,
  sender: string | null,
  isMuted: 0 | 1,
  rarities?: Rarities,
];

/** A backlog stores parts by the hundred thousand, and their members' names would be half of that. */
export const PART_PACKING: Packing<Part, PackedPart> = {
  pack({ time, keys, partials, cause, last }) {
    const { stream, partition, offset, arrivalMs = null, sender = null, element, isRelayed, isSummary } = cause;
    const isMuted = cause.isMuted ? 1 : 0;
    const packed: PackedPart = [time, keys, partials, stream, partition, offset, arrivalMs, sender, isMuted];
    if (last > time || (element ?? isRelayed ?? isSummary) !== undefined)
      packed.push({ last: last > time ? last : undefined, element, isRelayed, isSummary });
    return packed;
  },
  unpack([time, keys, partials, stream, partition, offset, arrivalMs, sender, isMuted, rarities]) {
    const cause = {
      stream,
      partition,
      offset,
      arrivalMs: arrivalMs ?? undefined,
      sender: sender ?? undefined,
      isMuted: isMuted === 1 || undefined,
      element: rarities?.element,
      isRelayed: rarities?.isRelayed,
      isSummary: rarities?.isSummary,
    };
    return { time, last: rarities?.last ?? time, keys, partials, cause };
  },
};
