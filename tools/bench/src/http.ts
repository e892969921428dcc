import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { range } from '#testing';

const REQUESTS_IN_FLIGHT = 4;

/** It posts if there is a body. `fetch` would copy each body several times, on the cores that the hub needs. */
export async function exchange(
  url: string,
  headers: http.OutgoingHttpHeaders,
  body?: Buffer | string,
): Promise<Buffer> {
  const request = http.request(url, { method: body === undefined ? 'GET' : 'POST', headers }).end(body);
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  const answer = await buffer(response);
  if (Number(response.statusCode) >= 300) assert.fail(`${url} answered ${response.statusCode}: ${answer.toString()}`);
  return answer;
}

/** Sends the items in their order, a few at a time. */
export async function sendAll<Item>(
  items: IterableIterator<Item>,
  send: (item: Item) => Promise<unknown>,
): Promise<void> {
  await Promise.all(
    range(REQUESTS_IN_FLIGHT).map(async () => {
      for (const item of items) await send(item);
    }),
  );
}
