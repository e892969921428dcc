import type { Excursion } from '#core/api';
import { changeOf } from '../../rules/changes.js';
import type { Step } from '../../rules/watches.js';

const MOST_LISTED = 10_000;

/** Gathers the alarms of a rule that is tried on the past. */
export class Excursions {
  readonly listed: (Excursion & { readonly deviceId: string })[] = [];
  count = 0;
  /** By device, these are the places of those that are active. */
  readonly #places = new Map<string, number>();

  readonly note = (step: Step): void => {
    const { what, slot } = step;
    if (what === 'raised' && ++this.count <= MOST_LISTED) this.#places.set(slot.subject, this.listed.length);
    const place = this.#places.get(slot.subject);
    if (place === undefined) return;
    const { deviceId, isActive, message, atMs, beganMs, values = {}, limit = null, peak = null } = changeOf(step);
    this.listed[place] = {
      deviceId,
      state: isActive ? 'active' : 'cleared',
      message: this.listed[place]?.message ?? message,
      beganAt: new Date(beganMs),
      raisedAt: new Date(step.alarm.raisedMs),
      clearedAt: isActive ? null : new Date(atMs),
      cause: values,
      limit,
      peak,
    };
    if (!isActive) this.#places.delete(deviceId);
  };
}
