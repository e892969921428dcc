// The events that SQL is measured on. Each follows from its number alone.
import { groupBy } from '#core/base';
import { range } from '#testing';

const FIRST_MS = Date.UTC(2026, 0);
/** At 25 ms between a source's events, it sends for 2 s and then rests for as long. */
const EVENTS_A_SPELL = 80;
/** A prime, so that every source has its alarms. */
const EVENTS_AN_ALARM = 23;

export const TEMPERATURE = 'com.example.temp';
export const ALARM = 'com.example.alarm';

export interface Reading {
  readonly source: string;
  readonly type: string;
  readonly timeMs: number;
  readonly value: number;
}

/** Sources come in pairs that take turns, so the rate is steady and each source has sessions. */
export class Readings {
  readonly sources: number;
  readonly eventsAMs: number;
  readonly #pairs: number;

  constructor(
    readonly count: number,
    scale: number,
  ) {
    [this.sources, this.#pairs, this.eventsAMs] = [1000 * scale, 500 * scale, 20 * scale];
  }

  at(index: number): Reading {
    const pair = index % this.#pairs;
    const round = Math.floor(index / this.#pairs);
    return {
      source: `/sensors/${pair * 2 + (Math.floor((round + pair) / EVENTS_A_SPELL) % 2)}`,
      type: index % EVENTS_AN_ALARM === 0 ? ALARM : TEMPERATURE,
      // Odd, so none is on a window's edge, where Tidegate counts it in the earlier window and the peers in the later.
      timeMs: FIRST_MS + (Math.floor(index / this.eventsAMs) | 1),
      // A prime, so that one source's values differ from event to event and from window to window.
      value: (100 + ((index * 7) % 251)) / 10,
    };
  }

  cloudEventAt(index: number): string {
    const { source, type, timeMs, value } = this.at(index);
    return JSON.stringify({
      specversion: '1.0',
      type,
      source,
      id: `e${index}`,
      time: new Date(timeMs).toISOString(),
      datacontenttype: 'application/json',
      data: { value },
    });
  }

  /** Each source's readings, in order. */
  *bySource(): Generator<[source: string, readings: Reading[]]> {
    for (const pair of range(this.#pairs)) {
      const rounds = range(Math.ceil((this.count - pair) / this.#pairs));
      yield* groupBy(
        rounds.map((round) => this.at(round * this.#pairs + pair)),
        ({ source }) => source,
      );
    }
  }
}
