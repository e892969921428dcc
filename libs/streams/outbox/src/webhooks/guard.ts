import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { networkInterfaces } from 'node:os';
import { Inject, Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import { required, Settings } from '#platform/settings';
import { refusalOf } from './address-rules.js';

const REMEMBERED_MS = 10_000;

type Caller = 'webhook' | 'bridge' | 'channel';

const hostOf = (url: string) => new URL(url).hostname.replace(/^\[|\]$/g, '');

/** Keeps webhooks, bridges and channels from the hub's own services and from link-local addresses. */
@Injectable()
export class WebhookGuard {
  #internal: { addresses: Promise<string[]>; untilMs: number } | undefined;

  constructor(@Inject(Settings) private readonly settings: Settings) {}

  /** A request must go to these very addresses, since the name may resolve to others a moment later. */
  async addressesOf(url: string, caller: Caller = 'webhook'): Promise<LookupAddress[]> {
    const host = hostOf(url);
    const found = await lookup(host, { all: true });
    if (!this.#internal || performance.now() > this.#internal.untilMs)
      this.#internal = { addresses: this.#findInternal(), untilMs: performance.now() + REMEMBERED_MS };
    const rules = { internal: await this.#internal.addresses, allowed: this.settings.webhookAllow };
    for (const { address } of found) {
      const refusal = refusalOf(host, address, rules);
      if (refusal)
        throw new TidegateError(
          `${caller}.invalid`,
          `A ${caller} may not reach ${host}, which is ${refusal}.`,
          'To allow it, add it to TIDEGATE_WEBHOOK_ALLOW.',
        );
    }
    return found;
  }

  /** A name that does not resolve may do so later. */
  async assertReachable(url: string, caller?: Caller): Promise<void> {
    await this.addressesOf(url, caller).catch((error) => {
      if (error instanceof TidegateError) throw error;
    });
  }

  async #findInternal(): Promise<string[]> {
    const { kafkaBrokers = [], ingestionHost, datasetHost, gatewayHost, plainAddress } = this.settings;
    const urls = [required(this.settings, 'databaseUrl'), ...kafkaBrokers.map((broker) => `kafka://${broker}`)];
    const hosts = [...urls.map(hostOf), ingestionHost, datasetHost, gatewayHost];
    const services = await Promise.all(hosts.map((host) => lookup(host, { all: true }).catch(() => [])));
    // Where the plain listeners face the network, as in Compose, that network is the hub's own.
    const isNetworkOurs = plainAddress === '0.0.0.0' || plainAddress === '::';
    const own = Object.values(networkInterfaces()).flatMap((all = []) =>
      all.map(({ address, cidr }) => (isNetworkOurs && cidr) || address),
    );
    return [...own, ...services.flat().map(({ address }) => address)];
  }
}
