import type { BacktestSeries } from '#core/api';
import type { Judge } from '../../rules/judge.js';

const STRETCHES = 500;
const MOST_KEPT = 2000;
const MOST_SHOWN = 20;

interface Trend {
  readonly field: string;
  readonly limits: number[];
  readonly lowest: Float64Array;
  readonly highest: Float64Array;
}

/** Keeps the lowest and highest reading of each stretch of time, so that a chart of any range loses no spike. */
export class Trends {
  readonly #byDevice = new Map<string, Trend>();
  readonly #stretchMs: number;

  constructor(
    private readonly fromMs: number,
    toMs: number,
    private readonly wanted: string | undefined,
  ) {
    this.#stretchMs = Math.floor(Math.max(0, toMs - fromMs) / STRETCHES) + 1;
  }

  readonly add = ({ gauges, atMs }: Judge, deviceId: string): void => {
    const gauge = gauges[0];
    const reading = gauge?.reading();
    if (!gauge || typeof reading !== 'number') return;
    let trend = this.#byDevice.get(deviceId);
    if (!trend) {
      if (this.#byDevice.size >= MOST_KEPT && deviceId !== this.wanted) return;
      const { field } = gauge;
      const limits = gauges
        .flatMap((each) => (each.field === field ? [each.limit()] : []))
        .filter((limit) => typeof limit === 'number');
      const filled = (value: number) => new Float64Array(STRETCHES).fill(value);
      this.#byDevice.set(deviceId, (trend = { field, limits, lowest: filled(Infinity), highest: filled(-Infinity) }));
    }
    const place = Math.floor((atMs - this.fromMs) / this.#stretchMs);
    if (reading < (trend.lowest[place] ?? reading)) trend.lowest[place] = reading;
    if (reading > (trend.highest[place] ?? reading)) trend.highest[place] = reading;
  };

  seriesOf(alarmed: readonly string[]): BacktestSeries[] {
    const ids = new Set([this.wanted ?? [], alarmed, [...this.#byDevice.keys()].sort()].flat());
    const shown = [...ids].flatMap((deviceId) => {
      const trend = this.#byDevice.get(deviceId);
      return trend ? { deviceId, ...trend } : [];
    });
    return shown.slice(0, MOST_SHOWN).map(({ lowest, highest, ...series }) => ({
      ...series,
      points: [...lowest].flatMap((low, place) =>
        low === Infinity ? [] : [[this.fromMs + place * this.#stretchMs, low, highest[place] ?? low] as const],
      ),
    }));
  }
}
