// The topic of a command, in a form that the strictest of Azure's device SDKs can read.
import { z } from 'zod';
import type { Delivery } from '#devices/commands';

const IsoTime = z.iso.datetime({ offset: true, local: true });

/** Writes a time in .NET's format "o", which has exactly seven decimals. */
function roundTripTime(text: string): string | undefined {
  const [, seconds, decimals = '', zone = ''] = /^(.{16}:\d\d)(?:\.(\d+))?(.*)$/.exec(text) ?? [];
  if (!seconds || !IsoTime.safeParse(text).success) return undefined;
  return `${seconds}.${decimals.padEnd(7, '0').slice(0, 7)}${zone}`;
}

/** The SDK for C# drops its connection unless it can parse these. Each gives the form that it takes, or nothing. */
const PARSED = new Map<string, (text: string) => string | undefined>([
  ['$.exp', roundTripTime],
  ['$.ctime', roundTripTime],
  ['iothub-ack', (text) => ['none', 'positive', 'negative', 'full'].find((ack) => ack === text)],
]);

/** What a sender has put under such a name, and has no such form, travels as an ordinary property. */
function readable([name, text]: [string, string]): [string, string] {
  const parse = PARSED.get(name);
  const value = parse ? parse(text) : text;
  return value === undefined ? [`iothub-app-${name}`, text] : [name, value];
}

/** The SDK for C drops a command in which these two are not encoded. */
const encode = (text: string) => encodeURIComponent(text.toWellFormed()).replaceAll("'", '%27').replaceAll('~', '%7E');

export function commandTopic(deviceId: string, { messageId, isJson, expiresAt, properties }: Delivery): string {
  const own = {
    '$.mid': messageId,
    '$.to': `/devices/${deviceId}/messages/devicebound`,
    '$.exp': expiresAt.toISOString(),
  };
  const content: Record<string, string> = isJson ? { '$.ct': 'application/json', '$.ce': 'utf-8' } : {};
  // The SDK for Java reads from the first "$" on, and fails on an empty value, which in a system property means none.
  const bag = new Map([own, content, properties, own].flatMap((part) => Object.entries<string>(part)));
  const pairs = [...bag]
    .filter(([name, text]) => text !== '' || !name.startsWith('$.'))
    .map((pair) => readable(pair).map(encode).join('='));
  return `devices/${deviceId}/messages/devicebound/${pairs.join('&')}`;
}
