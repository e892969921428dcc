import net from 'node:net';
import tls from 'node:tls';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { IConnectPacket } from 'mqtt-packet';
import { CommandDelivery } from '#commands';
import { hubHosts } from '#credentials';
import { DeviceAuthenticator, DeviceId, DeviceSessions, type Disconnect } from '#devices';
import { EventLog } from '#event-log';
import { TELEMETRY } from '#events';
import { errorText, plainText, retry, withinMs } from '#foundation';
import { listen, Logger, ServerCertificate } from '#runtime';
import { Settings } from '#settings';
import { Streams } from '#streams';
import { Connection, type Gateway } from './connection.js';
import { Connections } from './connections.js';
import { admit, RETURN_CODE } from './handshake.js';
import { PacketSocket } from './packet-socket.js';

const HANDSHAKE_MS = 30_000;
const DRAIN_MS = 4000;
const STOPPING: Disconnect = { code: 'hub-unavailable', reason: 'Its gateway stopped.' };

/** The MQTT listeners: takes sockets as far as a live connection, and records why each one ended. */
@Injectable()
export class MqttEndpoint implements OnApplicationBootstrap, OnModuleDestroy {
  readonly #stopped = new AbortController();
  readonly #recording = new Set<Promise<unknown>>();
  #servers: net.Server[] = [];
  #gateway!: Gateway;
  #isStopping = false;

  constructor(
    @Inject(Settings) private readonly settings: Settings,
    private readonly certificate: ServerCertificate,
    private readonly authenticator: DeviceAuthenticator,
    private readonly sessions: DeviceSessions,
    private readonly commands: CommandDelivery,
    private readonly connections: Connections,
    private readonly streams: Streams,
    private readonly eventLog: EventLog,
    private readonly log: Logger,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { settings, sessions, commands } = this;
    const { partitions } = await this.streams.ensureTelemetry();
    this.#gateway = {
      telemetry: { gatewayQueueBytes: settings.gatewayQueueBytes, partitions, writer: this.eventLog.writer(TELEMETRY) },
      sessions,
      commands,
      stopped: this.#stopped.signal,
      onClosed: (connection, why) => this.#onClosed(connection, why),
    };
    this.connections.watch(this.#stopped.signal);

    const accept = (socket: net.Socket) => this.#accept(socket);
    const plain = net.createServer(accept);
    const secure = this.certificate.serve((keys) =>
      tls.createServer({ ...keys, handshakeTimeout: HANDSHAKE_MS }, accept),
    );
    secure.on('tlsClientError', (error: Error & { code?: string }, socket) => {
      socket.destroy();
      const isTlsFault = error.code?.startsWith('ERR_SSL');
      this.log[isTlsFault ? 'info' : 'debug'](
        `A TLS handshake failed (${error.code}). Does the client use TLS, and trust the hub's CA?`,
      );
    });
    this.#servers = [plain, secure];
    await listen(plain, settings, 'mqttPort', { host: settings.plainAddress });
    await listen(secure, settings, 'mqttsPort');
  }

  async onModuleDestroy(): Promise<void> {
    const { writer } = this.#gateway.telemetry;
    this.#isStopping = true;
    for (const server of this.#servers) server.close();
    this.connections.closeAll(STOPPING);
    await withinMs(DRAIN_MS, Promise.all([writer.flush(), ...this.#recording]));
    this.#stopped.abort();
    writer.close();
  }

  #accept(raw: net.Socket): void {
    const drop = (reason: string) => {
      this.log.debug(`Closed a connection that named no device. ${reason}`);
      clearTimeout(deadline);
      socket.close();
    };
    const deadline = setTimeout(() => drop('No CONNECT came in time.'), HANDSHAKE_MS);
    const socket = new PacketSocket(raw.setNoDelay(), this.settings.maxMessageBytes, {
      onRead: () => {},
      onEnd: ({ reason }) => drop(reason),
      onPacket: (packet) => {
        if (packet.cmd !== 'connect') return drop('The first packet was not CONNECT.');
        clearTimeout(deadline);
        socket.detach();
        void this.#connect(socket, packet);
      },
    });
  }

  async #connect(socket: PacketSocket, connect: IConnectPacket): Promise<void> {
    const refuse = (returnCode: number, reason: string) => {
      this.log.info(`Refused "${plainText(connect.clientId, 128)}". ${plainText(reason, 500)}`);
      socket.send({ cmd: 'connack', returnCode, sessionPresent: false });
      socket.close();
    };
    const { authenticator, sessions } = this;
    const { host, maxMessageBytes, gatewayQueueBytes } = this.settings;
    // Each connection may add a little to a full queue, so devices that keep reconnecting could grow it without end.
    if (this.#gateway.telemetry.writer.queuedBytes > 2 * gatewayQueueBytes) {
      return refuse(RETURN_CODE.unavailable, 'The queue for Kafka is full.');
    }
    const registry = { authenticator, sessions, hosts: hubHosts(host), maxMessageBytes };
    const result = await admit(connect, registry).catch((error) => refuse(RETURN_CODE.unavailable, errorText(error)));
    if (!result) return;
    if ('returnCode' in result) {
      // Stored first, so that whoever sees the refusal can look it up. The log has it in any case.
      for (const deviceId of [connect.clientId, result.namedDevice]) {
        if (DeviceId.safeParse(deviceId).success) await sessions.close(deviceId!, null, result).catch(() => {});
      }
      return refuse(result.returnCode, result.reason);
    }
    const connection = new Connection(socket, result, this.#gateway);
    if (this.#isStopping) connection.close(STOPPING);
    else if (this.connections.add(connection)) connection.start(result);
  }

  #onClosed(connection: Connection, why: Disconnect): void {
    const { deviceId, connection: number } = connection.session;
    this.connections.remove(connection);
    const isRoutine = why === STOPPING || why.code === 'closed-by-device' || why.code === 'connection-lost';
    this.log[isRoutine ? 'debug' : 'info'](`Closed "${deviceId}". ${plainText(why.reason, 500)}`);
    const recording = retry(() => this.sessions.close(deviceId, number, why), { signal: this.#stopped.signal })
      .catch(() => {})
      .finally(() => this.#recording.delete(recording));
    this.#recording.add(recording);
  }
}
