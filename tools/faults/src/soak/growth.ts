/** What one process holds at one moment. */
export interface Holdings {
  /** The heap and buffers that outlive a full garbage collection. */
  readonly liveMb: number;
  /** With its child processes. */
  readonly residentMb: number;
  readonly openFiles: number;
}

export type Measure = keyof Holdings;

export interface Growth {
  readonly measure: Measure;
  readonly middle: number;
  readonly last: number;
  readonly isFlat: boolean;
}

/** Resident memory has more room, since V8 and the allocator give pages back when they please. */
const ALLOWED: Holdings = { liveMb: 2, residentMb: 16, openFiles: 8 };

const median = (values: readonly number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

/** Compares the last third of the samples with the middle one. In the first, code is compiled and pools fill. */
export function growthOf(samples: readonly Holdings[]): Growth[] {
  const third = Math.floor(samples.length / 3);
  return (Object.keys(ALLOWED) as Measure[]).map((measure) => {
    const values = samples.map((sample) => sample[measure]);
    const [middle, last] = [median(values.slice(-2 * third, -third)), median(values.slice(-third))];
    return { measure, middle, last, isFlat: last - middle <= ALLOWED[measure] };
  });
}
