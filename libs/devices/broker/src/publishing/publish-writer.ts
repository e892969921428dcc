import { Injectable } from '@nestjs/common';
import { EffectWriters, type Commit, type EffectWriter } from '#streams/groups';
import { envelopeOf, type Caused, type PublishEffect } from '#streams/leases';
import { Publishing } from './publishing.js';

/** Stores what a checkpoint's publishes change in Postgres. They reach the log with its other events. */
@Injectable()
export class PublishWriter implements EffectWriter<PublishEffect> {
  readonly kind = 'publish';
  /** It locks the retained messages before any device, as the gateways do. */
  readonly order = 1;

  constructor(
    writers: EffectWriters,
    private readonly publishing: Publishing,
  ) {
    writers.add(this);
  }

  async write(effects: readonly Caused<PublishEffect>[], { sql, groupId }: Commit): Promise<void> {
    const publishes = effects.map((effect) => ({
      envelope: envelopeOf(effect),
      body: effect.body,
      cause: effect.cause,
    }));
    const [refusal] = (await this.publishing.write(sql, publishes, groupId)).values();
    if (refusal) throw refusal;
  }
}
