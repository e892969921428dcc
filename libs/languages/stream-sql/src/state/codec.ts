// This is how state spells objects. docs/internals/formats.md is the contract; a change here needs a new
// version there.
import { must } from '#core/base';
import { DateTime } from '../values/date-time.js';
import { HubRecord, isRecord } from '../values/record.js';
import { WholeFloat, type Value } from '../values/value.js';
import { zoneNamed } from '../values/zones.js';

/** Writes what JSON lacks as an object with the member `$`. State's own objects have no such member. */
export const encode = (item: unknown): string => JSON.stringify(asJson(item) ?? null);

/** Copies only what holds something to change. */
function asJson(item: unknown): unknown {
  if (typeof item === 'number') return Number.isFinite(item) ? item : { $: 'number', of: `${item}` };
  if (typeof item === 'bigint') return { $: 'bigint', of: `${item}` };
  if (typeof item !== 'object' || item === null) return item;
  if (Array.isArray(item)) return elementsAsJson(item);
  if (item instanceof WholeFloat) return { $: 'float', of: item.value };
  if (item instanceof DateTime) return { $: 'datetime', of: [item.ms, item.ticks], zone: item.zone?.name };
  if (!isRecord(item)) return membersAsJson(item as Record<string, unknown>);
  const members: unknown[] = [];
  item.forEach((value, name) => members.push([name, asJson(value)]));
  return { $: 'record', of: members, isFromHub: item instanceof HubRecord || undefined };
}

function elementsAsJson(elements: readonly unknown[]): unknown {
  let copy: unknown[] | undefined;
  for (let at = 0; at < elements.length; at++) {
    const json = asJson(elements[at]);
    if (json !== elements[at]) (copy ??= elements.slice())[at] = json;
  }
  return copy ?? elements;
}

function membersAsJson(members: Record<string, unknown>): unknown {
  let copy: typeof members | undefined;
  for (const name in members) {
    const json = asJson(members[name]);
    if (json !== members[name]) (copy ??= { ...members })[name] = json;
  }
  return copy ?? members;
}

const READERS: Record<string, (of: never, whole: Record<string, unknown>) => unknown> = {
  number: Number,
  bigint: BigInt,
  float: (value: number) => new WholeFloat(value),
  datetime: ([ms, ticks]: [number, number], { zone }) =>
    new DateTime(ms, ticks).inZone(typeof zone === 'string' ? zoneNamed(zone) : undefined),
  record: (members: [string, Value][], { isFromHub }) => (isFromHub ? new HubRecord(members) : new Map(members)),
};

/** `JSON.parse` takes several times as long if it is given a reviver. */
export const decode = (text: string): unknown =>
  text.includes('{"$":') ? revived(JSON.parse(text)) : JSON.parse(text);

function revived(item: unknown): unknown {
  if (typeof item !== 'object' || item === null) return item;
  if (Array.isArray(item)) {
    for (let at = 0; at < item.length; at++) if (typeof item[at] === 'object') item[at] = revived(item[at]);
    return item;
  }
  const members = item as Record<string, unknown>;
  for (const name in members) members[name] = revived(members[name]);
  if (!members.$) return members;
  return must(READERS[members.$ as string], 'state has only known types')(members.of as never, members);
}
