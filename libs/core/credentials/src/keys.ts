import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';

export const SymmetricKey = z.base64('Expected a key in base64').refine((key) => {
  const bytes = Buffer.byteLength(key, 'base64');
  return bytes >= 16 && bytes <= 64;
}, 'Expected a key of 16 to 64 bytes');

export const generateKey = (): string => randomBytes(32).toString('base64');

/** Takes the same time wherever the two differ. */
export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}
