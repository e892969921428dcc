import type { Socket } from 'node:net';
import tls from 'node:tls';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Policies, POLICIES_CHANNEL } from '#platform/access';
import { Database } from '#platform/postgres';
import { Drain, FailedSignIns, listen, Lobby, Logger, Metrics, ServerCertificate } from '#platform/service';
import { Settings } from '#platform/settings';
import { Spellings } from './access/name-casing.js';
import { Capacity } from './capacity.js';
import { Management } from './management.js';
import { Peer } from './peer.js';
import { Router } from './router.js';
import { STOPPING } from './wire/faults.js';

/** The AMQP listener, and its peers kept true to what Postgres says of their policies. */
@Injectable()
export class AmqpEndpoint implements OnApplicationBootstrap, OnModuleDestroy {
  readonly #peers = new Set<Peer>();
  readonly #capacity: Capacity;
  readonly #failures: FailedSignIns;
  #server: tls.Server | undefined;

  constructor(
    @Inject(Settings) private readonly settings: Settings,
    private readonly certificate: ServerCertificate,
    private readonly database: Database,
    private readonly policies: Policies,
    private readonly spellings: Spellings,
    private readonly router: Router,
    private readonly management: Management,
    private readonly log: Logger,
    drain: Drain,
    metrics: Metrics,
  ) {
    drain.signal.addEventListener('abort', () => this.#server?.close());
    metrics.gauge('tidegate_amqp_connections', 'Open AMQP connections.', [], () => [[{}, this.#peers.size]]);
    this.#capacity = new Capacity(settings.maxAmqpConnections);
    this.#failures = new FailedSignIns(settings);
  }

  async onApplicationBootstrap(): Promise<void> {
    const review = (policy?: string) => this.#peers.forEach(({ claims }) => claims.review(policy));
    this.database.listen(POLICIES_CHANNEL, { onNews: review, onListening: review });

    const handshakeTimeout = this.settings.amqpTokenWaitSeconds * 1000;
    this.#server = this.certificate.serve((keys) =>
      tls.createServer({ ...keys, handshakeTimeout }, (socket) => this.#accept(socket)),
    );
    new Lobby(this.settings).holdHandshakes(this.#server);
    this.#server.on('tlsClientError', (error: Error & { code?: string }, socket) => {
      socket.destroy();
      this.log[error.code?.startsWith('ERR_SSL') ? 'info' : 'debug'](
        `A TLS handshake failed (${error.code}). Does the client use TLS, and trust the hub's CA?`,
      );
    });
    await listen(this.#server, this.settings, 'amqpsPort');
  }

  onModuleDestroy(): void {
    for (const { wire } of this.#peers) wire.close(STOPPING);
  }

  #accept(socket: Socket): void {
    const { settings, policies, spellings, router, management, log } = this;
    const peer = new Peer(socket.setNoDelay(), {
      settings,
      policies,
      spellings,
      router,
      management,
      log,
      capacity: this.#capacity,
      failures: this.#failures,
    });
    this.#peers.add(peer);
    peer.wire.signal.addEventListener('abort', () => this.#peers.delete(peer));
  }
}
