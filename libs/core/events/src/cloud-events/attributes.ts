// This checks CloudEvents 1.0 in its JSON format. The official SDK is not used, since it invents ids and mends times
// silently.
import { z } from 'zod';
import { isJsonObject } from '#core/base';
import type { EventFault } from '../event-faults.js';
import { isJsonType } from './media-type.js';

export const STRUCTURED_TYPE = 'application/cloudevents+json';

export interface CloudEvent {
  readonly source: string;
  readonly subject?: string | null;
  readonly partitionkey?: string | number | boolean | null;
}

/** Events with one key keep their order. */
export const orderingKey = ({ partitionkey, subject, source }: CloudEvent): string =>
  String(partitionkey ?? subject ?? source);

const FORBIDDEN_CHARACTER = /[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/u;
const NOT_IN_A_URI = /[^\w\-.~:/?#[\]@!$&'()*+,;=%]|%(?![\da-f]{2})/i;
const MEDIA_TYPE = /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+ *(;|$)/;
const IsoTime = z.iso.datetime({ offset: true });
const Base64 = z.base64();

/** RFC 3339 also allows lower-case letters and a leap second, and needs the seconds. */
const isTimestamp = (text: string) =>
  /^.{10}T\d\d:\d\d:\d\d/i.test(text) && IsoTime.safeParse(text.toUpperCase().replace(/(?<=^.{16}):60/, ':59')).success;

type Rule = readonly [isValid: (text: string) => boolean, expected: string];
const TEXT: Rule = [(text) => text !== '', 'a string that is not empty'];

const RULES = new Map<string, Rule>([
  ['specversion', [(text) => text === '1.0', '"1.0"']],
  ['id', TEXT],
  ['type', TEXT],
  ['subject', TEXT],
  ['source', [(text) => text !== '' && !NOT_IN_A_URI.test(text), 'a URI reference, such as "/sensors/7"']],
  ['dataschema', [(text) => /^[a-z][a-z\d+.-]*:/i.test(text) && !NOT_IN_A_URI.test(text), 'an absolute URI']],
  ['datacontenttype', [(text) => MEDIA_TYPE.test(text), 'a media type, such as "application/json"']],
  ['time', [isTimestamp, 'an RFC 3339 time, such as "2030-01-31T08:00:00Z"']],
  ['data_base64', [(text) => Base64.safeParse(text).success, 'base64']],
]);
const REQUIRED = ['specversion', 'id', 'source', 'type'];

/** Gives everything that keeps the value from being a CloudEvent. An attribute that is null counts as absent. */
export function faultsOf(value: unknown): EventFault[] {
  if (!isJsonObject(value)) return [{ path: '', message: 'Expected a JSON object.' }];
  const { data, ...rest } = value;
  const attributes = new Map(Object.entries(rest).filter(([, attribute]) => attribute !== null));

  const faults = REQUIRED.filter((name) => !attributes.has(name)).map((path) => ({ path, message: 'It is required.' }));
  for (const [path, attribute] of attributes) {
    const expected = unmetExpectation(path, attribute);
    if (expected) faults.push({ path, message: `Expected ${expected}.` });
  }
  const contentType = attributes.get('datacontenttype');
  if (data !== undefined && attributes.has('data_base64')) {
    faults.push({ path: 'data_base64', message: 'An event has either data or data_base64.' });
  } else if (typeof contentType === 'string' && !isJsonType(contentType) && typeof (data ?? '') !== 'string') {
    faults.push({ path: 'data', message: 'Expected a string, since datacontenttype is not JSON.' });
  }
  return faults;
}

function unmetExpectation(name: string, attribute: unknown): string | undefined {
  if (typeof attribute === 'string' && FORBIDDEN_CHARACTER.test(attribute))
    return 'no control characters, noncharacters or lone surrogates';
  const rule = RULES.get(name);
  if (rule) return typeof attribute === 'string' && rule[0](attribute) ? undefined : rule[1];
  if (!/^[a-z\d]+$/.test(name)) return 'the name of an extension to have only a-z and 0-9';
  const isAllowed = typeof attribute === 'number' ? attribute === (attribute | 0) : typeof attribute !== 'object';
  return isAllowed ? undefined : 'a string, a boolean or a 32-bit integer';
}
