import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** The shared hub allows 127.0.0.2, and no other address of this machine. */
export async function receiver(answer = (response) => response.end(), { host = '127.0.0.2', tls } = {}) {
  const requests = [];
  const server = (tls ? https : http).createServer(tls ?? {}, async (request, response) => {
    const body = await text(request);
    requests.push({ path: request.url, headers: request.headers, body });
    answer(response, body);
  });
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return {
    requests,
    port,
    url: `${tls ? 'https' : 'http'}://${host}:${port}/hook`,
    rows: () => requests.flatMap(({ body }) => JSON.parse(body)),
  };
}
