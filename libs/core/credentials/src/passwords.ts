// Passwords are stored as Mosquitto stores them, so the lines of its password file can be taken as they are.
import { createHash, pbkdf2, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { isSameSecret } from './keys.js';

/** A whole fleet signs in at once after a restart, and this takes about 10 ms each. */
const ITERATIONS = 20_000;
const HASH = /^\$(?:6|7\$([1-9]\d{0,5}))\$([\w+/=]{4,128})\$([\w+/=]{88})$/;

const derive = (password: string, salt: Buffer, iterations: number) =>
  promisify(pbkdf2)(password, salt, iterations, 64, 'sha512');

export async function isPassword(password: string, hash: string): Promise<boolean> {
  const [, iterations, encodedSalt = '', expected = ''] = HASH.exec(hash) ?? [];
  const salt = Buffer.from(encodedSalt, 'base64');
  const derived = iterations
    ? await derive(password, salt, Number(iterations))
    : createHash('sha512').update(password).update(salt).digest();
  return isSameSecret(derived.toString('base64'), expected);
}

/** Takes a password or its hash. The hash that is stored stays if it fits, so that nothing seems to have changed. */
export async function hashOfPassword(given: string, stored?: string | null): Promise<string> {
  if (HASH.test(given)) return given;
  if (stored && (await isPassword(given, stored))) return stored;
  const salt = randomBytes(12);
  return `$7$${ITERATIONS}$${salt.toString('base64')}$${(await derive(given, salt, ITERATIONS)).toString('base64')}`;
}
