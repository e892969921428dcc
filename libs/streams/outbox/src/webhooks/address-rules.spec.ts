import { expect, test } from 'vitest';
import { refusalOf } from './address-rules.js';

const internal = ['172.18.0.5/16', '192.168.1.10'];
const [OWN, LINK_LOCAL] = ["one of the hub's own addresses", 'a link-local address'];

test.each([
  ...[
    '127.0.0.1',
    '127.9.9.9',
    '0.0.0.0',
    '::1',
    '::',
    '::ffff:127.0.0.1',
    '::ffff:7f00:1',
    '172.18.3.4',
    '192.168.1.10',
  ].map((address) => [address, [], OWN]),
  ...['169.254.169.254', '::ffff:169.254.0.1', 'fe80::1', 'fe80::1%eth0', 'fd00:ec2::254'].map((address) => [
    address,
    [],
    LINK_LOCAL,
  ]),
  ...['192.168.1.11', '10.1.2.3', '203.0.113.7', '2001:db8::1'].map((address) => [address, [], undefined]),
  ['127.0.0.1', ['127.0.0.1'], undefined],
  ['127.0.0.2', ['127.0.0.1'], OWN],
  ['172.18.3.4', ['172.18.3.0/24'], undefined],
  ['172.18.3.4', ['hook.example'], undefined],
  ['172.18.3.4', ['other.example'], OWN],
])('hook.example at %s, with %j allowed: %s', (address, allowed, refusal) => {
  expect(refusalOf('hook.example', address, { internal, allowed })).toBe(refusal);
});
