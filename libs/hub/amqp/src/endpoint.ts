import type { Socket } from 'node:net';
import tls from 'node:tls';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { POLICIES_CHANNEL } from '#platform/access';
import { Database } from '#platform/postgres';
import { Drain, listen, PendingConnections, Metrics, ServerCertificate } from '#platform/service';
import { Settings } from '#platform/settings';
import { Gateway, Peer } from './peer.js';
import { STOPPING } from './wire/faults.js';

/** The AMQP listener, and its peers kept true to what Postgres says of their policies. */
@Injectable()
export class AmqpEndpoint implements OnApplicationBootstrap, OnModuleDestroy {
  readonly #peers = new Set<Peer>();
  #server: tls.Server | undefined;

  constructor(
    @Inject(Settings) private readonly settings: Settings,
    private readonly certificate: ServerCertificate,
    private readonly database: Database,
    private readonly gateway: Gateway,
    drain: Drain,
    metrics: Metrics,
  ) {
    drain.signal.addEventListener('abort', () => this.#server?.close());
    metrics.gauge('tidegate_amqp_connections', 'Open AMQP connections.', [], () => [[{}, this.#peers.size]]);
  }

  async onApplicationBootstrap(): Promise<void> {
    const review = (policy?: string) => this.#peers.forEach(({ claims }) => claims.review(policy));
    this.database.listen(POLICIES_CHANNEL, { onNews: review, onListening: review });

    const handshakeTimeout = this.settings.amqpTokenWaitSeconds * 1000;
    this.#server = this.certificate.serve((keys) =>
      tls.createServer({ ...keys, handshakeTimeout }, (socket) => this.#accept(socket)),
    );
    new PendingConnections(this.settings).holdHandshakes(this.#server);
    this.certificate.logFailedHandshakes(this.#server);
    await listen(this.#server, this.settings, 'amqpsPort');
  }

  onModuleDestroy(): void {
    for (const { wire } of this.#peers) wire.close(STOPPING);
  }

  #accept(socket: Socket): void {
    const peer = new Peer(socket.setNoDelay(), this.gateway);
    this.#peers.add(peer);
    peer.wire.signal.addEventListener('abort', () => this.#peers.delete(peer));
  }
}
