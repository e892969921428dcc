import { Zone } from '#core/base';

const MINUTES_REMEMBERED = 20_000;
const MINUTE_LENGTH = '2030-01-31T08:00'.length;

/** Respells times in UTC with a zone's offset. The rows of an answer share few minutes, so each is converted once. */
export class ZonedTimes {
  readonly #zone: Zone;
  readonly #minutes = new Map<string, readonly [wall: string, offset: string]>();

  constructor(name: string) {
    this.#zone = new Zone(name);
  }

  spell(time: string): string {
    const minute = time.slice(0, MINUTE_LENGTH);
    let zoned = this.#minutes.get(minute);
    if (!zoned) {
      if (this.#minutes.size === MINUTES_REMEMBERED) this.#minutes.clear();
      this.#minutes.set(minute, (zoned = this.#convert(minute)));
    }
    return zoned[0] + time.slice(MINUTE_LENGTH, -1) + zoned[1];
  }

  /** It stays in UTC if OData could not spell the offset or the year. */
  #convert(minute: string): [wall: string, offset: string] {
    const ms = /^\d{4}-/.test(minute) ? Date.parse(`${minute}Z`) : NaN;
    if (Number.isNaN(ms)) return [minute, 'Z'];
    const wallMs = this.#zone.wallOf(ms);
    const wall = new Date(wallMs).toISOString();
    if ((wallMs - ms) % 60_000 !== 0 || !/^\d/.test(wall)) return [minute, 'Z'];
    const offset = new Date(Math.abs(wallMs - ms)).toISOString().slice(11, 16);
    return [wall.slice(0, MINUTE_LENGTH), `${wallMs < ms ? '-' : '+'}${offset}`];
  }
}
