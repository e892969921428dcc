import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';

export const generateKey = (): string => randomBytes(32).toString('base64');

/** Takes the same time wherever the two differ. */
export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}
