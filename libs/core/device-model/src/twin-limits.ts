// This is what IoT Hub allows in a twin.
import { z } from 'zod';
import { isJsonObject, plainText, TidegateError, type JsonObject } from '#core/base';

export type Members = JsonObject;
export type SectionName = 'tags' | 'desired' | 'reported';

/** Unlike `z.record`, it keeps a member named `__proto__`. */
export const Members = z.unknown().refine(isJsonObject, 'Expected a JSON object') as z.ZodType<Members, Members>;

const KB = 1024;
const MAX = { depth: 10, keyBytes: KB, textBytes: 4 * KB, integer: 2 ** 52 };
const MAX_BYTES: Record<SectionName, number> = { tags: 8 * KB, desired: 32 * KB, reported: 32 * KB };

/** Throws unless every name and value may stand in a twin. */
export function checkPatch(patch: Members, section: SectionName): void {
  check(patch, [section], false);
}

function check(value: unknown, path: readonly string[], isInArray: boolean): void {
  const fault = faultOf(value, path.length, isInArray);
  if (fault) throw invalid(path, fault);
  if (typeof value !== 'object' || value === null) return;
  for (const [name, member] of Object.entries(value)) {
    if (name === '' || /[.$ \p{Cc}\p{Cs}]/u.test(name))
      throw invalid([...path, name], 'A name may not be empty, or hold ".", "$", a space or a control character.');
    if (Buffer.byteLength(name) > MAX.keyBytes)
      throw invalid([...path, name], `A name may have ${MAX.keyBytes} bytes.`);
    check(member, [...path, name], isInArray || Array.isArray(value));
  }
}

function faultOf(value: unknown, depth: number, isInArray: boolean): string | false {
  if (value === null) return isInArray && 'An array may not hold null.';
  if (typeof value === 'object') return depth - 1 > MAX.depth && `Objects and arrays may nest ${MAX.depth} deep.`;
  if (typeof value === 'number')
    return (
      !(value >= -MAX.integer && value < MAX.integer) && 'A number must lie between -2^52 and 2^52. Send it as text.'
    );
  if (typeof value !== 'string') return false;
  if (Buffer.byteLength(value) > MAX.textBytes) return `A text may have ${MAX.textBytes} bytes.`;
  return (
    (value.includes('\0') || !value.isWellFormed()) && 'A text may not hold a zero character or half a surrogate pair.'
  );
}

const invalid = (path: readonly string[], fault: string) =>
  new TidegateError('twin.invalid', `${plainText(path.join('.'), 200)}: ${fault}`);

export function checkSize(members: Members, section: SectionName): void {
  const bytes = sizeOf(members);
  if (bytes <= MAX_BYTES[section]) return;
  throw new TidegateError(
    'twin.invalid',
    `${section} would have ${bytes} bytes, and the limit is ${MAX_BYTES[section]}.`,
  );
}

function sizeOf(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  if (typeof value !== 'object') return typeof value === 'boolean' ? 4 : 8;
  if (Array.isArray(value)) return value.reduce<number>((sum, item) => sum + Math.max(1, sizeOf(item)), 0);
  return Object.entries(value ?? {}).reduce((sum, [name, member]) => sum + Buffer.byteLength(name) + sizeOf(member), 0);
}
