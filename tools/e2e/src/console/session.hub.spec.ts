import { expect, test } from 'vitest';
import { createSasToken } from '#core/credentials';
import { range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const NOBODY = { authorization: '' };
const SCRIPT = { 'x-requested-with': 'test' };

const addPolicy = (...permissions) => hub.post('/api/policies', { name: unique('person'), permissions });
const basic = ({ name, primaryKey }) => ({ authorization: `Basic ${btoa(`${name}:${primaryKey}`)}` });
const cookieIn = ({ headers }) => ({ ...NOBODY, cookie: headers.get('set-cookie').split(';')[0] });
const signIn = async (policy) => cookieIn(await hub.request('POST', '/api/session', undefined, basic(policy)));
const status = async (method, route, headers, body) => (await hub.request(method, route, body, headers)).status;

test("a session has its policy's permissions in every service, and a form of another site cannot use it", async () => {
  const policy = await addPolicy('DataRead', 'DataWrite');
  const answer = await hub.request('POST', '/api/session', undefined, basic(policy));
  expect(answer.headers.get('set-cookie')).toMatch(/HttpOnly; SameSite=Strict/);
  const [session, route] = [cookieIn(answer), `/api/streams/${await hub.addStream()}/events`];
  expect([
    await status('GET', '/odata', session),
    await status('GET', '/api/policies', session),
    await status('POST', route, { ...session, ...SCRIPT }, {}),
    await status('POST', route, session, {}),
    await status('POST', route, { ...session, ...SCRIPT, 'sec-fetch-site': 'same-site' }, {}),
  ]).toEqual([200, 403, 202, 403, 403]);
});

test.each([
  ['it signs out', (_, session) => hub.call('DELETE', '/api/session', undefined, { ...session, ...SCRIPT })],
  ['its key is replaced', ({ name }) => hub.post(`/api/policies/${name}/rotate`, { key: 'primary' })],
  ['its policy is deleted', ({ name }) => hub.call('DELETE', `/api/policies/${name}`)],
])('a session ends when %s', async (_, end) => {
  const policy = await addPolicy('DataRead');
  const session = await signIn(policy);
  await hub.post(`/api/policies/${policy.name}/rotate`, { key: 'secondary' });
  expect(await status('GET', '/api/session', session)).toBe(200);
  await end(policy, session);
  const { status: after, headers } = await hub.request('GET', '/api/session', undefined, { ...session, ...SCRIPT });
  expect([after, headers.get('www-authenticate')]).toEqual([401, null]);
});

test('a link signs in once, and is no session itself', async () => {
  const [, code] = /#code=(\S+)/.exec((await hub.cli('console')).stdout);
  const { cookie } = await signIn(await addPolicy('DataRead'));
  expect(await status('GET', '/api/session', { ...NOBODY, cookie: cookie.replace(/=.*/, `=${code}`) })).toBe(401);
  const tries = await Promise.all(range(4).map(() => status('POST', '/api/session/from-link', NOBODY, { code })));
  expect(tries.sort()).toEqual([201, 401, 401, 401]);
});

test('neither a token nor a session can buy a longer life', async () => {
  const policy = await addPolicy('DataRead');
  const token = {
    authorization: createSasToken({
      resource: 'localhost',
      key: policy.primaryKey,
      policy: policy.name,
      expiresAtMs: Date.now() + 60_000,
    }),
  };
  for (const headers of [token, { ...(await signIn(policy)), ...SCRIPT }])
    expect([
      await status('POST', '/api/session', headers),
      await status('POST', '/api/session/links', headers),
    ]).toEqual([403, 403]);
});

test.each(['/console/devices/%zz', '/console/%', '/console/streams/%E0%A4%A'])('%s gets the console', async (route) => {
  const { status, headers } = await hub.request('GET', route, undefined, NOBODY);
  expect([status, headers.get('content-type')]).toEqual([200, 'text/html; charset=utf-8']);
});

test('the page allows no inline script, and its files are all that is served', async () => {
  const { headers, text } = await hub.request('GET', '/console/devices/a%2Fb', undefined, NOBODY);
  expect(headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self' 'nonce-/,
  );
  const script = await hub.request('GET', /src="([^"]+\.js)"/.exec(text)[1], undefined, NOBODY);
  expect([script.headers.get('content-encoding'), script.headers.get('cache-control')]).toEqual([
    'gzip',
    expect.stringContaining('immutable'),
  ]);
  expect(await status('GET', '/assets/..%2F..%2F..%2F..%2Fpackage.json', NOBODY)).toBeGreaterThanOrEqual(400);
});
