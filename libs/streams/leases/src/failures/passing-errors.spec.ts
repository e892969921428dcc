import { once } from 'node:events';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { isPassing } from './passing-errors.js';

async function serve(answer) {
  const server = http.createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}

const CLIENTS = {
  fetch: async (url, signal) => (await fetch(url, { signal })).text(),
  'node:http': async (url, signal) => (await once(http.get(url, { signal }), 'response'))[0].toArray(),
};

test.each(Object.keys(CLIENTS))('what %s throws when a service is away, resets or is silent can pass', async (name) => {
  const [away, resetting, cut, silent] = [
    await serve(),
    await serve((request) => request.socket.resetAndDestroy()),
    await serve((request, response) => response.write('half', () => request.socket.destroy())),
    await serve(() => {}),
  ];
  await once(away.close(), 'close');
  for (const { url } of [away, resetting, cut]) await expect(CLIENTS[name](url)).rejects.toSatisfy((e) => isPassing(e));
  await expect(CLIENTS[name](silent.url, AbortSignal.timeout(20))).rejects.toSatisfy((error) => isPassing(error));
});

const circular = new Error('again');
circular.cause = circular;

test.each([
  [new Error('Cannot save', { cause: new Error('fetch failed', { cause: { code: 'EAI_AGAIN' } }) }), true],
  [new AggregateError([new Error('other'), { code: 'ENOTFOUND' }]), true],
  [{ response: { status: 503 } }, true],
  [{ statusCode: 429 }, true],
  [{ cause: { retryable: true } }, true],
  [{ status: 400 }, false],
  [{ code: 'ENOENT' }, false],
  [new Error('ECONNREFUSED is a word in this reading'), false],
  [circular, false],
  [null, false],
  ['text', false],
])('%o can pass: %s', (error, expected) => expect(isPassing(error)).toBe(expected));
