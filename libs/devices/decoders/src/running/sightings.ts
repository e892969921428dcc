import { Injectable } from '@nestjs/common';
import { noteSightings, type Sighting } from '#devices/registry';
import { EffectWriters, type Commit, type EffectWriter } from '#streams/groups';
import type { Effect } from '#streams/leases';
import type { Reading } from '../decoding/reading.js';

export interface SightingsEffect extends Effect {
  readonly kind: 'sightings';
  readonly all: readonly Sighting[];
}

/** Gathers what one step has learnt of each device: when it was last heard, its state, and where its commands go. */
export class Sightings {
  readonly #byDevice = new Map<string, Sighting>();

  get effects(): SightingsEffect[] {
    return this.#byDevice.size > 0 ? [{ kind: 'sightings', all: [...this.#byDevice.values()] }] : [];
  }

  add(deviceId: string, atMs: number, { isOnline, route }: Reading): void {
    const before = this.#byDevice.get(deviceId);
    // A reading after either word shows that it is online.
    const implied = before?.isOnline === undefined ? undefined : true;
    this.#byDevice.set(deviceId, { deviceId, atMs, isOnline: isOnline ?? implied, route: route ?? before?.route });
  }
}

@Injectable()
export class SightingsWriter implements EffectWriter<SightingsEffect> {
  readonly kind = 'sightings';
  /** It locks sessions, which the gateways wait for. */
  readonly order = 4;

  constructor(writers: EffectWriters) {
    writers.add(this);
  }

  async write(effects: readonly SightingsEffect[], { sql }: Commit): Promise<void> {
    for (const { all } of effects) await noteSightings(sql, all);
  }
}
