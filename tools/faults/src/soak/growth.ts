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

/** V8's young generation swells and shrinks with the load, by up to three spaces of 16 MB. */
const ALLOWED: Holdings = { liveMb: 2, residentMb: 48, openFiles: 8 };

const median = (values: readonly number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/** Compares the last third of the samples with the middle one. In the first, code is compiled and pools fill. */
export function growthOf(samples: readonly Holdings[]): Growth[] {
  const third = Math.floor(samples.length / 3);
  return (Object.keys(ALLOWED) as Measure[]).map((measure) => {
    const values = samples.map((sample) => sample[measure]);
    const middle = median(values.slice(-2 * third, -third));
    const last = median(values.slice(-third));
    return { measure, middle, last, isFlat: last - middle <= ALLOWED[measure] };
  });
}
