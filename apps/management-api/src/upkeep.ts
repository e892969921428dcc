import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Policies } from '#access';
import { CommandQueue } from '#commands';
import { errorText } from '#foundation';
import { Logger } from '#runtime';
import { Streams } from '#streams';

const SWEEP_EVERY_MS = 60_000;

/** What a hub has from its first start, and its chores. Every replica may do them at once. */
@Injectable()
export class Upkeep implements OnApplicationBootstrap, OnModuleDestroy {
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly policies: Policies,
    private readonly streams: Streams,
    private readonly commands: CommandQueue,
    private readonly log: Logger,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    await this.policies.ensureOwner();
    await this.streams.ensureTelemetry();
    await this.streams.ensureTopics();
    const sweep = () =>
      this.commands.sweep().catch((error) => this.log.warn(`Cannot sweep old commands: ${errorText(error)}`));
    this.#timer = setInterval(() => void sweep(), SWEEP_EVERY_MS);
  }

  onModuleDestroy(): void {
    clearInterval(this.#timer);
  }
}
