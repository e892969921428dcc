import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Notice } from '#core/api';
import type { Evidence } from '../evidence.js';

const HOST = '127.0.0.1';

/** Takes a channel's notices. As the manual advises, it drops a request whose idempotency key it has seen. */
export class NoticeReceiver {
  static async start(): Promise<NoticeReceiver> {
    const receiver = new NoticeReceiver();
    await once(receiver.#server.listen(0, HOST), 'listening');
    return receiver;
  }

  readonly notices: Evidence['notices'][number][] = [];
  readonly #keys = new Set<unknown>();
  readonly #server = http.createServer((request, response) => {
    json(request).then(
      (body) => {
        const key = request.headers['idempotency-key'];
        if (!this.#keys.has(key))
          for (const { id, notice } of [body].flat() as Notice[]) this.notices.push({ id, notice });
        this.#keys.add(key);
        response.end();
      },
      () => response.destroy(),
    );
  });

  get url(): string {
    return `http://${HOST}:${(this.#server.address() as AddressInfo).port}/`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}
