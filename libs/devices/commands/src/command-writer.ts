import { Inject, Injectable } from '@nestjs/common';
import { Settings } from '#platform/settings';
import { EffectWriters, type Commit, type EffectWriter } from '#streams/groups';
import type { Caused, CommandEffect } from '#streams/leases';
import { enqueue } from './enqueue.js';

/** Queues a checkpoint's commands. One that cannot be queued is kept as undeliverable, and fails nothing. */
@Injectable()
export class CommandWriter implements EffectWriter<CommandEffect> {
  readonly kind = 'command';
  /** It locks devices, which other tasks and the gateways wait for. */
  readonly order = 3;

  constructor(
    writers: EffectWriters,
    @Inject(Settings) private readonly settings: Settings,
  ) {
    writers.add(this);
  }

  async write(commands: readonly Caused<CommandEffect>[], { sql, groupId }: Commit): Promise<void> {
    await enqueue(sql, commands, groupId, this.settings);
  }
}
