import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Chores } from '#platform/service';
import { DeviceSessions } from './sessions.js';

/** This is longer than a gateway takes to come back after Postgres has restarted. */
const LOOK_EVERY_MS = 2500;
const BATCH = 5000;

/** A gateway that crashes cannot say that its devices are gone, so this says it. Every replica may run one. */
@Injectable()
export class GatewayWatch implements OnApplicationBootstrap {
  #absent: readonly string[] = [];

  constructor(
    private readonly sessions: DeviceSessions,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    this.chores.repeat({ purpose: 'look for crashed gateways', everyMs: LOOK_EVERY_MS, round: () => this.#look() });
  }

  /** A gateway is gone when two looks in a row have missed it. One that fails starts the count again. */
  async #look(): Promise<void> {
    const absentBefore = this.#absent;
    this.#absent = [];
    const absent = await this.sessions.absentGateways();
    for (const gateway of absent.filter((gateway) => absentBefore.includes(gateway)))
      while ((await this.sessions.closeFor(gateway, BATCH)) === BATCH);
    this.#absent = absent;
  }
}
