import type { IncomingMessage } from 'node:http';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { pause, Rates, TidegateError } from '#core/base';
import { parseSasToken } from '#core/credentials';
import { deviceHeaders, propertyBytes, TELEMETRY, type Sender } from '#core/events';
import { DeviceAuthenticator, DeviceSessions, partsOf } from '#devices/registry';
import { EventLog, partitionForKey } from '#platform/kafka';
import { ClientCertificates, Intake, type Receipt, type Tally } from '#platform/service';
import { Settings } from '#platform/settings';
import { Streams } from '#streams/streams';
import { messagesOf } from './http-messages.js';

const MAX_WAIT_MS = 5000;

/** Devices that speak HTTP. They hold no connection, so each request proves who sent it. */
@Injectable()
export class HttpDevices implements OnApplicationBootstrap {
  readonly #rates: Rates;
  readonly #tally: Tally;
  #partitions = 0;

  constructor(
    private readonly authenticator: DeviceAuthenticator,
    private readonly certificates: ClientCertificates,
    private readonly sessions: DeviceSessions,
    private readonly streams: Streams,
    private readonly eventLog: EventLog,
    @Inject(Settings) private readonly settings: Settings,
    intake: Intake,
  ) {
    this.#tally = intake.over('http');
    this.#rates = new Rates(settings.maxDevicePacketsPerSecond);
  }

  async onApplicationBootstrap(): Promise<void> {
    this.#partitions = (await this.streams.ensureTelemetry()).partitions;
  }

  async authenticate(clientId: string, request: IncomingMessage): Promise<Sender> {
    const { authorization = '' } = request.headers;
    const basic = Buffer.from(/^Basic +(\S+)$/i.exec(authorization)?.[1] ?? '', 'base64').toString();
    const key = basic.startsWith(`${clientId}:`) ? basic.slice(clientId.length + 1) : undefined;
    const credentials = {
      clientId,
      token: parseSasToken(authorization),
      key,
      certificates: this.certificates.vouchedFor(request),
    };
    const verdict = await this.authenticator.judge(credentials);
    if (verdict.kind === 'accepted') return { ...partsOf(clientId), ...verdict };
    await this.sessions.close(clientId, null, { code: 'unauthorized', reason: `Over HTTP: ${verdict.reason}` });
    throw new TidegateError(
      'device.unauthorized',
      'The credentials were refused.',
      "The hub keeps the reason with the device's connections.",
    );
  }

  /** All or nothing. Resolves once Kafka has them. */
  send(sender: Sender, request: IncomingMessage, body: Buffer): Promise<void> {
    return this.#tally.take((receipt) => this.#store(sender, request, body, receipt));
  }

  async #store(sender: Sender, { rawHeaders }: IncomingMessage, body: Buffer, receipt: Receipt): Promise<void> {
    const { maxMessageBytes, maxJsonDepth, gatewayQueueBytes } = this.settings;
    const messages = messagesOf(rawHeaders, body, maxJsonDepth);
    receipt.holds(messages.length);
    const bytes = messages.reduce((sum, message) => sum + message.body.length + propertyBytes(message), 0);
    if (bytes > maxMessageBytes)
      throw new TidegateError('message.too_large', `It has ${bytes} bytes, and the limit is ${maxMessageBytes}.`);
    await this.#slow(sender, messages.length);
    const writer = this.eventLog.sharedWriter(TELEMETRY);
    if (writer.queuedBytes > gatewayQueueBytes)
      throw new TidegateError(
        'queue.full',
        'The queue for Kafka is full, and nothing was stored.',
        'Send it again shortly.',
      );
    const key = Buffer.from(sender.deviceId);
    const partition = partitionForKey(key, this.#partitions);
    await Promise.all(
      messages.map((message) =>
        writer.append(partition, { key, headers: deviceHeaders(sender, message), body: message.body }),
      ),
    );
  }

  async #slow({ deviceId }: Sender, messages: number): Promise<void> {
    const waitMs = this.#rates.spend(deviceId, messages, performance.now(), MAX_WAIT_MS);
    if (waitMs === Infinity)
      throw new TidegateError(
        'rate.full',
        `The device is over the limit of ${this.settings.maxDevicePacketsPerSecond} messages a second, and nothing was stored.`,
        'Send it again shortly.',
      );
    if (waitMs > 0) await pause(Math.min(waitMs, MAX_WAIT_MS));
  }
}
