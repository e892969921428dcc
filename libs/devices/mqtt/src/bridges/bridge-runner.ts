import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { BridgeLeases, BRIDGES_CHANNEL } from '#devices/broker';
import { Policies } from '#platform/access';
import { Chores, Logger } from '#platform/service';
import { WebhookGuard } from '#streams/outbox';
import { Clients } from '../clients/clients.js';
import { RunningBridge, type BridgeParts } from './running-bridge.js';

const LOOK_EVERY_MS = 2500;

/** Runs the bridges whose lease this gateway has. */
@Injectable()
export class BridgeRunner implements BridgeParts, OnModuleDestroy {
  readonly #running = new Map<string, RunningBridge>();

  constructor(
    readonly clients: Clients,
    readonly policies: Policies,
    readonly leases: BridgeLeases,
    readonly guard: WebhookGuard,
    readonly log: Logger,
    private readonly chores: Chores,
  ) {}

  start(): void {
    const round = (signal: AbortSignal) => this.#look(signal);
    this.chores.repeat({ purpose: 'look for bridges', channel: BRIDGES_CHANNEL, everyMs: LOOK_EVERY_MS, round });
  }

  onModuleDestroy(): void {
    for (const bridge of this.#running.values()) bridge.stop();
  }

  async #look(signal: AbortSignal): Promise<void> {
    const held = await this.leases.claim();
    if (signal.aborted) return;
    for (const [name, bridge] of this.#running) {
      if (held.some((each) => each.name === name)) continue;
      bridge.stop();
      this.#running.delete(name);
    }
    for (const bridge of held) {
      const old = this.#running.get(bridge.name);
      if (old?.held.revision === bridge.revision) continue;
      old?.stop();
      this.#running.set(bridge.name, new RunningBridge(bridge, this, old?.ended));
    }
  }
}
