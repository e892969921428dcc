import { Injectable, Module } from '@nestjs/common';
import { CheckpointsModule, EffectWriters, type Commit, type EffectWriter } from '#streams/groups';
import type { Caused } from '#streams/leases';
import type { AlarmChange } from '../rules/changes.js';
import { saveChanges } from './saving.js';

@Injectable()
class AlarmWriter implements EffectWriter<AlarmChange> {
  readonly kind = 'alarm';

  constructor(writers: EffectWriters) {
    writers.add(this);
  }

  write(effects: readonly Caused<AlarmChange>[], { sql, groupId }: Commit): Promise<void> {
    const timed = effects.map((effect) => ({ ...effect, atMs: effect.atMs ?? effect.cause?.arrivalMs ?? Date.now() }));
    return saveChanges(sql, groupId, timed);
  }
}

/** Lets a service's checkpoints raise and clear alarms. */
@Module({ imports: [CheckpointsModule], providers: [AlarmWriter] })
export class AlarmEffectsModule {}
