import { DAY_MS, getOrAdd, Zone } from '#core/base';
import { secondsOf, type Expression } from './expression.js';
import type { History } from './model.js';

/** An expression has one value for all rows of a series in such a period. Each is finer than the one before. */
export const GRAINS = { none: 0, series: 1, withTime: 2, day: 3, hour: 4, row: 5 } as const;
export type Grain = (typeof GRAINS)[keyof typeof GRAINS];

export const finest = (grains: readonly Grain[]): Grain => Math.max(GRAINS.none, ...grains) as Grain;

const DAY_SECONDS = DAY_MS / 1000;
const HOUR_MS = DAY_MS / 24;
const SAMPLED = { fromYear: 1990, years: 60 };
const wholeHourZones = new Map<string, boolean>();

/** Summaries are of hours in UTC, which are not the hours of a zone such as India's. */
function hasWholeHours(name: string): boolean {
  return getOrAdd(wholeHourZones, name.toLowerCase(), () => {
    const zone = new Zone(name);
    const halfYears = Array.from({ length: 2 * SAMPLED.years }, (_, half) => Date.UTC(SAMPLED.fromYear, 6 * half));
    return halfYears.every((timeMs) => zone.wallOf(timeMs) % HOUR_MS === 0);
  });
}

export const nameIn = (expression: Expression): string | undefined =>
  expression.kind === 'path' ? expression.names.join('_') : undefined;

/** Tells how finely the expressions of a query on a data set tell its rows apart. */
export class Grains {
  readonly #named: Map<string, Grain>;
  readonly #hour: Grain;
  readonly #day: Grain;

  constructor(
    private readonly history: History,
    timeZone: string | undefined,
  ) {
    this.#named = new Map(history.series.map(({ name }) => [name, GRAINS.series]));
    this.#hour = !timeZone || hasWholeHours(timeZone) ? GRAINS.hour : GRAINS.row;
    this.#day = timeZone ? this.#hour : GRAINS.day;
  }

  /** After a filter such as `Sensor eq 'a'`, that part of the series has one value. */
  assume(test: Expression): void {
    const isOneValue = test.kind === 'binary' && test.operator === 'eq' && test.right.kind === 'literal';
    const name = isOneValue ? nameIn(test.left) : undefined;
    if (name !== undefined && this.ofName(name) === GRAINS.series) this.#named.set(name, GRAINS.none);
  }

  define(name: string, value: Expression): void {
    this.#named.set(name, this.of(value));
  }

  ofName(name: string): Grain {
    return this.#named.get(name) ?? GRAINS.row;
  }

  isTime(expression: Expression): boolean {
    return nameIn(expression) === this.history.time.name;
  }

  of(expression: Expression): Grain {
    switch (expression.kind) {
      case 'literal':
        return GRAINS.none;
      case 'path':
        return this.ofName(expression.names.join('_'));
      case 'not':
      case 'negative':
      case 'in':
        return this.of(expression.operand);
      case 'binary': {
        const { left, right } = expression;
        const asksForNull = this.isTime(left) && right.kind === 'literal' && right.type === 'Null';
        return asksForNull ? GRAINS.withTime : finest([this.of(left), this.of(right)]);
      }
      case 'call': {
        const [first, ...others] = expression.operands;
        if (first && this.isTime(first)) return this.#ofPart(expression.name, others);
        return finest(expression.operands.map((operand) => this.of(operand)));
      }
      default:
        return GRAINS.row;
    }
  }

  #ofPart(name: string, durations: readonly Expression[]): Grain {
    if (['year', 'month', 'day', 'date'].includes(name)) return this.#day;
    if (name === 'hour') return this.#hour;
    return name === 'bin' ? finest(durations.map((duration) => this.#ofDuration(duration))) : GRAINS.row;
  }

  #ofDuration(duration: Expression): Grain {
    if (duration.kind !== 'literal' || duration.type !== 'Duration') return GRAINS.row;
    const seconds = secondsOf(duration.text);
    return seconds % DAY_SECONDS === 0 ? this.#day : seconds % (DAY_SECONDS / 24) === 0 ? this.#hour : GRAINS.row;
  }
}
