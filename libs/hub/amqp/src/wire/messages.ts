// Reads what a client sent. Any field may hold any AMQP type, whatever the standard says.
import rhea, { type Message } from 'rhea';
import { itemAt, TidegateError } from '#core/base';
import type { Header } from '#core/events';
import { checkSections, damaged } from './encoding.js';

const DATA_SECTION = 0x75;
const UUID_BYTES = 16;

export function decodeMessage(bytes: Buffer, format = 0): Message {
  if (format !== 0) throw new TidegateError('message.unsupported', `The message format ${format} is not known here.`);
  try {
    checkSections(bytes);
    return rhea.message.decode(bytes) as unknown as Message;
  } catch {
    throw damaged();
  }
}

interface Section {
  readonly typecode: number;
  readonly content: unknown;
  readonly multiple?: boolean;
}

const SectionClass = (rhea.message.data_section(null) as object).constructor;
const isSection = (body: unknown): body is Section => body instanceof SectionClass;

/** There are none if the body is of another kind. */
export function dataSectionsOf({ body }: { body: unknown }): Buffer[] | undefined {
  if (!isSection(body) || body.typecode !== DATA_SECTION) return undefined;
  const sections = body.multiple ? (body.content as unknown[]) : [body.content];
  return sections.map((section) => {
    if (section === null) return Buffer.alloc(0);
    if (Buffer.isBuffer(section)) return section;
    throw damaged();
  });
}

/** Bytes stay as they are, text becomes UTF-8, and any other value or sequence JSON. */
export function bodyOf(message: { body: unknown }): Buffer {
  const sections = dataSectionsOf(message);
  if (sections) return sections.length === 1 ? itemAt(sections, 0) : Buffer.concat(sections);
  const value = (isSection(message.body) ? message.body.content : message.body) ?? '';
  return Buffer.isBuffer(value) ? value : Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));
}

/** The hub keeps properties as text. */
export function textOf(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  if (value instanceof Date) return value.toJSON() ?? undefined;
  return Buffer.isBuffer(value) ? value.toString('base64') : JSON.stringify(value);
}

/** Azure's service SDK sends an id that looks like a UUID as one. */
export const idTextOf = (id: unknown): string | undefined =>
  Buffer.isBuffer(id) && id.length === UUID_BYTES ? rhea.uuid_to_string(id) : textOf(id);

/** To send an id back. rhea would take any bytes for a UUID. */
export const echoOf = (id: unknown): unknown =>
  Buffer.isBuffer(id) && id.length !== UUID_BYTES ? rhea.types.wrap_binary(id) : id;

export const userIdOf = ({ user_id }: { user_id?: unknown }): string | undefined =>
  Buffer.isBuffer(user_id) ? user_id.toString() : textOf(user_id);

export const applicationPropertiesOf = ({ application_properties = {} }: Message): Header[] =>
  Object.entries(application_properties).map(([name, value]) => [name, textOf(value) ?? null]);

export function withoutUndefined<Name extends string>(
  fields: Record<Name, string | undefined>,
): Partial<Record<Name, string>> {
  const defined: Partial<Record<Name, string>> = {};
  for (const name in fields) if (fields[name] !== undefined) defined[name] = fields[name];
  return defined;
}
