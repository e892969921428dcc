import { isUtf8 } from 'node:buffer';
import { errorText } from '#core/base';
import { jsonText, strictJson } from '#core/scanner';
import type { EventFault } from '../event-faults.js';
import { faultsOf } from './attributes.js';
import { isJsonType, mediaTypeOf } from './media-type.js';

interface HttpMessage {
  /** Names are in lower case, and each value is as Node reads it, with a character for each byte. */
  readonly headers: Readonly<Record<string, readonly string[] | undefined>>;
  readonly body: Buffer;
}

const NOT_A_HEADER = new Map([
  ['datacontenttype', 'Send it as Content-Type.'],
  ['data', 'Send it as the body.'],
  ['data_base64', 'Send it as the body.'],
]);

/** Gives the structured form of an event with `ce-` headers. It is sound only if there are no faults. */
export function fromBinaryMode({ headers, body }: HttpMessage, maxJsonDepth: number) {
  const faults: EventFault[] = [];
  const entries: [string, string][] = [];
  for (const [header, values = []] of Object.entries(headers)) {
    if (!header.startsWith('ce-')) continue;
    const path = header.slice('ce-'.length);
    const value = decodeHeader(values[0] ?? '');
    const message =
      NOT_A_HEADER.get(path) ??
      (values.length > 1 ? 'The header is repeated.' : value === undefined && 'Expected percent-encoded UTF-8.');
    if (message) faults.push({ path, message });
    else if (value !== undefined) entries.push([path, value]);
  }
  const event = fromAttributes(entries, headers['content-type']?.[0], body, maxJsonDepth);
  return {
    ...event,
    faults: [...faults, ...event.faults.filter(({ path }) => !faults.some((known) => known.path === path))],
  };
}

/** Does the same for any transport that carries attributes beside the data. */
export function fromAttributes(
  entries: readonly (readonly [string, string])[],
  contentType: string | undefined,
  body: Buffer,
  maxJsonDepth: number,
) {
  const attributes: Record<string, string> = {
    ...Object.fromEntries(entries),
    ...(contentType !== undefined && { datacontenttype: contentType }),
  };
  const faults = faultsOf(attributes);
  let data = '';
  try {
    if (body.length > 0) data = `,${dataMember(body, attributes.datacontenttype, maxJsonDepth)}`;
  } catch (error) {
    faults.push({ path: 'data', message: errorText(error) });
  }
  return { attributes, json: Buffer.from(`${JSON.stringify(attributes).slice(0, -1)}${data}}`), faults };
}

function decodeHeader(value: string): string | undefined {
  const unquoted = /^".*"$/s.test(value) ? value.slice(1, -1).replace(/\\(.)/gs, '$1') : value;
  try {
    return decodeURIComponent(unquoted.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`));
  } catch {
    return undefined;
  }
}

/** JSON is copied in as it was sent, so that no digit of a long number is lost. */
function dataMember(body: Buffer, contentType: string | undefined, maxJsonDepth: number): string {
  if (isJsonType(contentType)) {
    // The envelope is a level of its own.
    return `"data":${jsonText(strictJson(body, maxJsonDepth - 1))}`;
  }
  const hasOtherCharset = /charset="?(?!"|utf-8|us-ascii)/i.test(contentType ?? '');
  const isText = /^text\/|[/+]xml$/.test(mediaTypeOf(contentType)) && !hasOtherCharset && isUtf8(body);
  return isText ? `"data":${JSON.stringify(body.toString())}` : `"data_base64":"${body.toString('base64')}"`;
}
