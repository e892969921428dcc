import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { checkSasToken, createSasToken, parseSasToken } from './sas-token.js';

const key = btoa('0123456789abcdef0123456789abcdef');
const demand = {
  keys: [btoa('another key'), key],
  hosts: ['hub.example', 'localhost', '::1'],
  target: ['devices', 'dev1'],
  nowMs: 0,
};

function signed(resource, suffix = '') {
  const signature = createHmac('sha256', atob(key)).update(`${resource}\n100`).digest('base64');
  return parseSasToken(`SharedAccessSignature se=100&sig=${encodeURIComponent(signature)}&sr=${resource}${suffix}`);
}

test("makes the token that Azure's Node SDK makes", () => {
  expect(createSasToken({ resource: 'localhost/devices/dev1', key, expiresAtMs: 1_798_691_443_000 })).toBe(
    'SharedAccessSignature sr=localhost%2Fdevices%2Fdev1&sig=vALn7JkDMrmSI%2F%2B0Nre6sYM6K5EF1ZXfoHjNjZOURVo%3D&se=1798691443',
  );
});

test.each([
  'hub.example%2Fdevices%2Fdev1',
  'hub.example%2fdevices%2fdev1',
  'hub.example/devices/dev1',
  'HUB.Example:8883/devices/dev1',
  '[::1]:8883/devices/dev1',
  'localhost/devices',
  'localhost/',
  'localhost',
])('accepts the resource %s', (resource) => expect(checkSasToken(signed(resource), demand)).toBeUndefined());

test.each([
  ['hub.example/devices/dev', /does not cover/],
  ['hub.example/devices/dev10', /does not cover/],
  ['hub.example/devices/DEV1', /does not cover/],
  ['hub.example/devices/dev1/modules/m', /does not cover/],
  ['other.example/devices/dev1', /TIDEGATE_HOST/],
])('refuses the resource %s', (resource, reason) => expect(checkSasToken(signed(resource), demand)).toMatch(reason));

test('refuses a wrong key, and a token from the moment that it expires', () => {
  expect(checkSasToken(signed('localhost'), { ...demand, keys: [btoa('wrong')] })).toMatch(/not signed/);
  expect(checkSasToken(signed('localhost'), { ...demand, nowMs: 99_999 })).toBeUndefined();
  expect(checkSasToken(signed('localhost'), { ...demand, nowMs: 100_000 })).toMatch(/expired/);
});

test('takes what the C SDK sends: a raw "%" in the id, and an empty policy name', () => {
  const token = signed('localhost/devices/a%41', '&skn=');
  expect(token.policy).toBeUndefined();
  expect(checkSasToken(token, { ...demand, target: ['devices', 'a%41'] })).toBeUndefined();
});

test.each([
  '',
  'secret',
  'SharedAccessSignature ',
  'SharedAccessSignature sr=a&sig=b',
  'SharedAccessSignature sr=a&sig=b&se=1e99',
])('%j is no token', (text) => expect(parseSasToken(text)).toBeUndefined());
