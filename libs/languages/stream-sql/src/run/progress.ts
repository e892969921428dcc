import { decode, encode } from '../state/codec.js';
import { storedText, type State } from '../state/state.js';
import type { StateChange } from '../state/ledger.js';

const KEY = 'progress';

/** Users name the stages, so their ids are values and not members. */
type ByStage = readonly (readonly [id: string, time: number])[];

// docs/internals/formats.md is the contract; a change here needs a new version there.
interface Stored extends Pick<Progress, 'clock' | 'watermark' | 'order' | 'streams' | 'hasOwnClocks'> {
  readonly watermarks: ByStage | undefined;
  /** Only format 2 has it. */
  readonly firedAt?: ByStage;
}

/** This is how far a run has come. Times are in microseconds. */
export class Progress {
  /** This is the arrival time up to which every event has been pushed. */
  clock: number;
  watermark: number;
  /** They are kept by source, while what is due under them is still being sent. */
  watermarks: ReadonlyMap<string, number> | undefined;
  order: number;
  readonly streams: string[];
  /** State that began on one timeline stays there, since nothing in it says whose it is. */
  readonly hasOwnClocks: boolean;
  readonly firingsOfFormat2: ReadonlyMap<string, number>;

  constructor(state: State, canHaveOwnClocks: boolean) {
    const text = state.texts.get(KEY);
    const stored = decode(text ?? '{}') as Partial<Stored>;
    this.clock = stored.clock ?? -Infinity;
    this.watermark = stored.watermark ?? -Infinity;
    this.watermarks = stored.watermarks && new Map(stored.watermarks);
    this.order = stored.order ?? 1;
    this.streams = stored.streams ?? [];
    this.hasOwnClocks = canHaveOwnClocks && (text === undefined || stored.hasOwnClocks === true);
    this.firingsOfFormat2 = new Map(stored.firedAt);
  }

  get change(): StateChange {
    const { clock, watermark, watermarks, order, streams, hasOwnClocks } = this;
    const stored: Stored = {
      clock,
      watermark,
      watermarks: watermarks && [...watermarks],
      order,
      streams,
      hasOwnClocks,
    };
    return [KEY, storedText(encode(stored))];
  }
}
