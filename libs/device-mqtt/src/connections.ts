import { Injectable } from '@nestjs/common';
import { POLICIES_CHANNEL } from '#access';
import { COMMANDS_CHANNEL } from '#commands';
import { Database } from '#database';
import { DeviceAuthenticator, DEVICES_CHANNEL, type Disconnect, type Verdict } from '#devices';
import { retry, Wakeup } from '#foundation';
import type { Connection } from './connection.js';

const REVIEW_BATCH = 1000;
const REPLACED: Disconnect = { code: 'replaced', reason: 'The device connected again, and the newer connection wins.' };

/** This gateway's live connections, kept true to what Postgres says of their devices. */
@Injectable()
export class Connections {
  readonly #byDevice = new Map<string, Connection>();
  readonly #toReview = new Set<Connection>();
  readonly #reviewDue = new Wakeup();

  constructor(
    private readonly database: Database,
    private readonly authenticator: DeviceAuthenticator,
  ) {}

  watch(signal: AbortSignal): void {
    const all = () => [...this.#byDevice.values()];
    this.database.listen(DEVICES_CHANNEL, {
      onNews: (deviceId) => this.#review([this.#byDevice.get(deviceId)]),
      onListening: () => this.#review(all()),
    });
    this.database.listen(POLICIES_CHANNEL, {
      onNews: (policy) => this.#review(all().filter(({ credentials }) => credentials.token.policy === policy)),
      onListening: () => this.#review(all().filter(({ credentials }) => credentials.token.policy)),
    });
    this.database.listen(COMMANDS_CHANNEL, {
      onNews: (deviceId) => this.#byDevice.get(deviceId)?.downlink.wake(),
      onListening: () => all().forEach(({ downlink }) => downlink.wake()),
    });
    // Only the abort ends it.
    this.#reviewForEver(signal).catch(() => {});
  }

  /** False if the device has a newer connection here, and this one was closed. */
  add(connection: Connection): boolean {
    const { deviceId, connection: number } = connection.session;
    const other = this.#byDevice.get(deviceId);
    if (other && other.session.connection > number) {
      connection.close(REPLACED);
      return false;
    }
    other?.close(REPLACED);
    this.#byDevice.set(deviceId, connection);
    // News of a change during its handshake found no connection to act on.
    this.#review([connection]);
    return true;
  }

  remove(connection: Connection): void {
    const { deviceId } = connection.session;
    if (this.#byDevice.get(deviceId) === connection) this.#byDevice.delete(deviceId);
    this.#toReview.delete(connection);
  }

  closeAll(why: Disconnect): void {
    for (const connection of this.#byDevice.values()) connection.close(why);
  }

  #review(connections: readonly (Connection | undefined)[]): void {
    for (const connection of connections) if (connection) this.#toReview.add(connection);
    this.#reviewDue.notify();
  }

  async #reviewForEver(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#reviewDue.wait(Infinity, signal);
      const due = [...this.#toReview];
      this.#toReview.clear();
      for (let start = 0; start < due.length; start += REVIEW_BATCH) {
        const batch = due.slice(start, start + REVIEW_BATCH);
        const verdicts = await retry(() => this.authenticator.judge(batch.map(({ credentials }) => credentials)), {
          signal,
        });
        batch.forEach((connection, index) => {
          const why = reasonToClose(connection, verdicts[index]!);
          if (why) connection.close(why);
        });
      }
    }
  }
}

function reasonToClose({ generationId, session }: Connection, verdict: Verdict): Disconnect | undefined {
  if (verdict.kind === 'refused') return { code: 'unauthorized', reason: `Its access ended. ${verdict.reason}` };
  if (verdict.generationId !== generationId)
    return { code: 'unauthorized', reason: 'The device was deleted and created again.' };
  return verdict.latestConnection === session.connection ? undefined : REPLACED;
}
