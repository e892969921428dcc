// These are the readings of the path `history`, and the questions that each of its contenders answers.
import { DAY_MS } from '#core/base';
import { range } from '#testing';

export const SENSORS = 1000;
export const MINUTE_MS = 60_000;
const EVERY_MS = 5 * MINUTE_MS;
const JITTER_MS = 2000;

export interface Reading {
  readonly sensor: string;
  readonly atMs: number;
  readonly value: number;
}

export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
}

export const SENSOR_NAMES = range(SENSORS).map((index) => `sensor-${index}`);

/** Gives a number from 0 to 1 that looks random, and is the same each time. */
function noise(seed: number): number {
  const mixed = Math.imul(seed ^ (seed >>> 16), 0x45d9f3b);
  return (Math.imul(mixed ^ (mixed >>> 16), 0x45d9f3b) >>> 0) / 2 ** 32;
}

/** Each sensor reports every five minutes, at a moment of its own that is up to two seconds late. */
export class History implements Span {
  readonly readings: number;
  readonly fromMs: number;
  readonly #rounds: number;

  constructor(
    leastReadings: number,
    readonly toMs: number,
  ) {
    this.#rounds = Math.ceil(leastReadings / SENSORS);
    this.readings = this.#rounds * SENSORS;
    this.fromMs = toMs - this.#rounds * EVERY_MS;
  }

  /** A batch has one reading of each sensor. A value swings with the day, and has noise in its two decimals. */
  *batches(): Generator<Reading[]> {
    for (let round = 0; round < this.#rounds; round++) {
      yield SENSOR_NAMES.map((name, sensor) => {
        const seed = 2 * (round * SENSORS + sensor);
        const dueMs = this.fromMs + round * EVERY_MS + (sensor / SENSORS) * (EVERY_MS - JITTER_MS);
        const value = (sensor % 50) - 20 + 3 * Math.sin((2 * Math.PI * dueMs) / DAY_MS) + noise(seed + 1) / 2;
        const atMs = Math.floor(dueMs + noise(seed) * JITTER_MS);
        return { sensor: name, atMs, value: Math.round(value * 100) / 100 };
      });
    }
  }
}

/** A row has the sensor, a time and values. */
export type AnswerRow = readonly [sensor: string, atMs: number, ...values: number[]];

/** The whole answer has arrived. Calling this reads it, which is not timed. */
export type Answer = () => AnswerRow[];

/** It holds one history. */
export interface HistoryStore {
  /** Resolves once every reading can be read. */
  fill(): Promise<void>;
  /** Waits until what it does in the background is done. */
  settledBytes(): Promise<number>;
  sums(minutes: number): Promise<Answer>;
  /** Gives each period's lowest, mean and highest. */
  chart(sensor: string, span: Span, minutes: number): Promise<Answer>;
  lastValues(): Promise<Answer>;
}

/** Gives the cells of CSV whose texts hold no commas, without its header. */
export const csvCells = (csv: Buffer): string[][] =>
  csv
    .toString()
    .trim()
    .split(/\r?\n/)
    .slice(1)
    .map((line) => line.replaceAll('"', '').split(','));
