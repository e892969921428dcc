// How state is spelt in a checkpoint. docs/formats.md is the contract; a change here needs a new version there.
import { DateTime } from '../values/date-time.js';
import { isRecord, WholeFloat } from '../values/value.js';

/** JSON as it is, and what JSON lacks as an object with the member `$`. State's own objects have no such member. */
export const encode = (item: unknown): string => (isJson(item) ? JSON.stringify(item ?? null) : spell(item));

function isJson(item: unknown): boolean {
  if (typeof item === 'number') return Number.isFinite(item);
  if (typeof item !== 'object' || item === null) return typeof item !== 'bigint';
  if (Array.isArray(item)) return item.every(isJson);
  if (item.constructor !== Object) return false;
  for (const name in item) if (!isJson(item[name as keyof object])) return false;
  return true;
}

function spell(item: unknown): string {
  if (typeof item === 'number') return Number.isFinite(item) ? `${item}` : tagged('number', `"${item}"`);
  if (typeof item === 'bigint') return tagged('bigint', `"${item}"`);
  if (typeof item !== 'object' || item === null) return JSON.stringify(item ?? null);
  if (Array.isArray(item)) {
    let elements = '';
    for (const element of item) elements += `${elements && ','}${spell(element)}`;
    return `[${elements}]`;
  }
  if (item instanceof WholeFloat) return tagged('float', `${item.value}`);
  if (item instanceof DateTime) return tagged('datetime', `[${item.ms},${item.ticks}]`);
  if (isRecord(item)) return tagged('record', spell([...item]));
  let members = '';
  for (const name in item) {
    const member = item[name as keyof object] as unknown;
    if (member !== undefined) members += `${members && ','}"${name}":${spell(member)}`;
  }
  return `{${members}}`;
}

const tagged = (tag: string, json: string) => `{"$":"${tag}","of":${json}}`;

const READERS: Record<string, (of: never) => unknown> = {
  number: Number,
  bigint: BigInt,
  float: (value: number) => new WholeFloat(value),
  datetime: ([ms, ticks]: [number, number]) => new DateTime(ms, ticks),
  record: (members: [string, unknown][]) => new Map(members),
};

const revive = (_: string, item: { $?: string; of: never } | null) => (item?.$ ? READERS[item.$]!(item.of) : item);

/** Reviving takes several times as long as parsing. */
export const decode = (text: string): unknown => JSON.parse(text, text.includes('{"$":') ? revive : undefined);
