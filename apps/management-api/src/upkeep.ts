import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { ensureReaderRole } from '#data/data-sets';
import { IdempotentRequests } from '#data/ingestion';
import { CommandQueue } from '#devices/commands';
import { Methods, Twins } from '#devices/registry';
import { Expiry } from '#hub/monitoring';
import { Audit, Policies, SignIns } from '#platform/access';
import { Database } from '#platform/postgres';
import { Chores, Logger, onceAvailable } from '#platform/service';
import { Settings } from '#platform/settings';
import { Streams } from '#streams/streams';

const SWEEP_EVERY_MS = 60_000;

/** What a hub has from its first start, and its chores. Every replica may do them at once. */
@Injectable()
export class Upkeep implements OnApplicationBootstrap {
  constructor(
    private readonly policies: Policies,
    private readonly signIns: SignIns,
    private readonly audit: Audit,
    private readonly streams: Streams,
    private readonly commands: CommandQueue,
    private readonly requests: IdempotentRequests,
    private readonly twins: Twins,
    private readonly methods: Methods,
    private readonly expiry: Expiry,
    private readonly database: Database,
    private readonly chores: Chores,
    private readonly log: Logger,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    await onceAvailable(() => this.policies.ensureOwner(), this.log);
    await this.streams.ensureTelemetry();
    await this.streams.ensureTopics();
    const { readerPassword } = this.settings;
    if (readerPassword) await onceAvailable(() => ensureReaderRole(this.database, readerPassword), this.log);
    const stores = [this.commands, this.requests, this.twins, this.methods, this.signIns, this.audit, this.expiry];
    this.chores.repeat({
      purpose: 'sweep old rows',
      everyMs: SWEEP_EVERY_MS,
      round: async () => void (await Promise.all(stores.map((store) => store.sweep()))),
    });
  }
}
