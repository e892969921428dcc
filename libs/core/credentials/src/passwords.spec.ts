import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { hashOfPassword, isPassword } from './passwords.js';

const SALT = Buffer.from('twelve bytes');
const OLD_MOSQUITTO = `$6$${SALT.toString('base64')}$${createHash('sha512').update('frost').update(SALT).digest('base64')}`;
/** `mosquitto_passwd` 2.0.11 wrote this for "frost". */
const MOSQUITTO =
  '$7$101$2JVptJfqReqP7V2R$hkK534vlz6lFgUTbtjGR/4kLYZy7A12PjFjJBGtddKhblIlK+bLZmp3WB/PDp5KW3iHf9VyULoHpaMsKcXmLsQ==';

test.each(['frost', MOSQUITTO, OLD_MOSQUITTO])(
  'what is stored for %s opens with that password alone',
  async (given) => {
    const hash = await hashOfPassword(given);
    expect(hash).not.toContain('frost');
    const opens = await Promise.all(['frost', 'Frost', '', hash].map((password) => isPassword(password, hash)));
    expect(opens).toEqual([true, false, false, false]);
  },
);

test('a hash stays for the same password, and each new one has a salt of its own', async () => {
  const first = await hashOfPassword('frost');
  expect(await hashOfPassword('frost', first)).toBe(first);
  expect([await hashOfPassword('frost'), await hashOfPassword('thaw', first)]).not.toContain(first);
});
