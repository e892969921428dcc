import { constants } from 'node:crypto';
import type { IncomingMessage, Server as HttpServer } from 'node:http';
import net from 'node:net';
import type { Duplex } from 'node:stream';
import tls from 'node:tls';
import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { createWebSocketStream, WebSocketServer } from 'ws';
import { ClientCertificates, listen, presentedOn, ServerCertificate } from '#platform/service';
import { Settings } from '#platform/settings';
import { maxPayloadBytes } from './clients/client-intake.js';
import { MqttEndpoint } from './endpoint.js';

/** A frame may carry many packets. */
const MESSAGES_A_FRAME = 4;

/** The ways in: TCP, TLS and WebSocket. */
@Injectable()
export class MqttListeners implements OnModuleDestroy {
  #servers: net.Server[] = [];

  constructor(
    @Inject(Settings) private readonly settings: Settings,
    private readonly endpoint: MqttEndpoint,
    private readonly certificate: ServerCertificate,
    private readonly clientCertificates: ClientCertificates,
  ) {}

  /** `http` gets the WebSocket upgrades that `management-api` passes on. */
  async start(http: HttpServer): Promise<void> {
    const { settings, endpoint } = this;
    const plain = net.createServer({ noDelay: true }, (socket) => endpoint.accept(socket, [], socket.remoteAddress));
    const secure = this.certificate.serve(
      (keys) =>
        tls.createServer({ ...keys, requestCert: true, rejectUnauthorized: false }, (socket) =>
          endpoint.accept(socket.setNoDelay(), presentedOn(socket), socket.remoteAddress),
        ),
      // A resumed TLS session has forgotten the client's intermediate certificates.
      () => ({ secureOptions: constants.SSL_OP_NO_TICKET }),
    );
    endpoint.pending.holdHandshakes(secure);
    this.certificate.logFailedHandshakes(secure);
    this.#servers = [plain, secure];
    this.#serveWebSockets(http);
    await listen(plain, settings, 'mqttPort', { host: settings.plainMqttAddress ?? settings.plainAddress });
    await listen(secure, settings, 'mqttsPort');
  }

  onModuleDestroy(): void {
    for (const server of this.#servers) server.close();
  }

  #serveWebSockets(http: HttpServer): void {
    const sockets = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: Math.max(
        MESSAGES_A_FRAME * this.settings.maxMessageBytes,
        maxPayloadBytes(this.settings) + 2 * 65_536,
      ),
      handleProtocols: (offered) => [...offered].find((name) => name.startsWith('mqtt')) ?? false,
    });
    http.on('upgrade', (request: IncomingMessage, raw: Duplex, head: Buffer) =>
      sockets.handleUpgrade(request, raw, head, (socket) =>
        this.endpoint.accept(
          createWebSocketStream(socket, { allowHalfOpen: false }),
          this.clientCertificates.forwardedIn(request),
          this.clientCertificates.addressOf(request),
        ),
      ),
    );
  }
}
