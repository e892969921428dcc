import { expect, test } from 'vitest';
import { CONTINUATION, HubClient } from './hub-client.js';
import { pathOfRoute } from './routes.js';

const REMEDIES = { ca: 'Trust it.', url: 'Start it.' };
const hubThat = (send) => new HubClient({ url: 'http://hub/', headers: {}, send, remedies: REMEDIES });

test.each([
  ['GET /api/jobs/:name', { name: 'a/b?c#:name' }, '/api/jobs/a%2Fb%3Fc%23%3Aname'],
  [
    'GET /odata/:name/$count',
    { name: 'A', query: { $top: 0, a: undefined, b: '&' } },
    '/odata/A/$count?%24top=0&b=%26',
  ],
  ['GET /twins/:identity', { identity: 'a#/b' }, '/twins/a%23/modules/b'],
  ['GET /devices/:id', { id: 'a/b' }, '/devices/a%2Fb'],
])('%s with %j keeps each value in its place', (route, address, path) =>
  expect(pathOfRoute(route, address)).toBe(path),
);

test.each(['', 'a/', 'a/..', './b', 'a/b/c'])('"%s" is no identity', (identity) =>
  expect(() => pathOfRoute('DELETE /devices/:identity', { identity })).toThrow('is not an id'),
);

test('a problem keeps its code, its remedy and the member at fault', async () => {
  const problem = { code: 'job.conflict', detail: 'No.', remedy: 'Reset.', member: 'state' };
  const headers = { 'content-type': 'application/problem+json' };
  const hub = hubThat(async () => new Response(JSON.stringify(problem), { status: 409, headers }));
  await expect(hub.call('GET /api/jobs')).rejects.toMatchObject({
    status: 409,
    kind: 'conflict',
    message: 'No.',
    remedy: 'Reset.',
    blame: { member: 'state' },
  });
});

test("a proxy's 404 is not taken for a missing resource", async () => {
  const hub = hubThat(async () => new Response('<html>', { status: 404, statusText: 'Not Found' }));
  await expect(hub.authority()).rejects.toMatchObject({
    kind: 'unavailable',
    message: 'The hub answered 404 Not Found.',
  });
});

test.each([
  ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 'ca'],
  ['ERR_TLS_CERT_ALTNAME_INVALID', 'ca'],
  ['ENOTFOUND', 'url'],
])('%s is put down to the %s, whatever its message says', async (code, member) => {
  const cause = Object.assign(new Error('certificate.example'), { code });
  const hub = hubThat(() => Promise.reject(new TypeError('fetch failed', { cause })));
  await expect(hub.call('GET /api/hub')).rejects.toMatchObject({ remedy: REMEDIES[member], blame: { member } });
});

test('pages follow the continuation, and repeat the body', async () => {
  const hub = hubThat(async (_url, { headers, body }) => {
    const page = Number(headers[CONTINUATION] ?? 0);
    return Response.json([[page, JSON.parse(body)]], { headers: page < 2 ? { [CONTINUATION]: `${page + 1}` } : {} });
  });
  expect(await hub.all('POST /devices/query', { body: 'q' })).toEqual([0, 1, 2].map((page) => [page, 'q']));
});
