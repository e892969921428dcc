import { isUtf8 } from 'node:buffer';
import { isNoReading, jsonText, strictJson } from '#core/scanner';
import { statedTopicOf } from './heard.js';
import type { LogRecord } from './record.js';
import { deviceIdOf, propertiesOf, type Properties } from './record-format.js';

/** This is an event as the HTTP API shows it. */
export interface EventView {
  readonly partition: number;
  readonly offset: number;
  readonly enqueuedTime: string;
  readonly deviceId?: string;
  /** The MQTT topic, unless it is the device's usual one. */
  readonly topic?: string;
  readonly properties: Properties;
  readonly systemProperties: Properties;
  readonly body?: unknown;
  readonly bodyBase64?: string;
}

/** Shows bytes that are not JSON, as text if they are text. */
export function bodyView(body: Buffer): { body: string } | { bodyBase64: string } {
  return isUtf8(body) ? { body: body.toString() } : { bodyBase64: body.toString('base64') };
}

/** Gives one line of JSON. A JSON body is copied in as it was sent, so that no digit of a long number is lost. */
export function eventViewJson(record: LogRecord, maxJsonDepth: number, extra?: object): string {
  const view: EventView = {
    ...extra,
    partition: record.partition,
    offset: record.offset,
    enqueuedTime: new Date(record.arrivalMs).toISOString(),
    deviceId: deviceIdOf(record),
    topic: statedTopicOf(record),
    ...propertiesOf(record),
  };
  const json = bodyJson(record.body, maxJsonDepth);
  if (json === undefined) return JSON.stringify({ ...view, ...bodyView(record.body) });
  return `${JSON.stringify(view).slice(0, -1)},"body":${json.replace(/[\r\n]/g, ' ')}}`;
}

/** A word such as `nan` is null among other values. Alone, it says more as text. */
function bodyJson(body: Buffer, maxJsonDepth: number): string | undefined {
  try {
    const strict = strictJson(body, maxJsonDepth);
    return strict !== body && isNoReading(jsonText(body)) ? undefined : jsonText(strict);
  } catch {
    return undefined;
  }
}
