// These are the headers of a stored record. docs/internals/formats.md is the contract; a change here needs a new
// version there.
import { areSame, Bytes } from '#core/scanner';
import { afterVarBytes, afterVarint, varintAt, type ByteWriter } from './bytes.js';
import { envelopeHeaders, eventTopicOf, type Envelope } from './envelope.js';
import {
  decodeHeaders,
  encodeHeaders,
  findHeader,
  findHeaderInAnyCase,
  findWholeNumber,
  headerValueAt,
  valueAt,
  type Header,
} from './headers.js';
import type { LogRecord, NewRecord } from './record.js';
import { RecordView } from './record-cursor.js';

const FORMAT: Header = ['tidegate-format', '1'];
const DEVICE_ID = 'iothub-connection-device-id';
const MODULE_ID = 'iothub-connection-module-id';
const SOURCE = 'iothub-message-source';
const POLICY = 'tidegate-policy';
const GENERATION_ID = 'iothub-connection-auth-generation-id';
const ORIGIN = 'tidegate-origin';
const SEQUENCE = 'tidegate-sequence';
const BACKFILL = 'tidegate-backfill';
const VERSION = 'tidegate-definition-version';
const APP_PROPERTIES = 'tidegate-app-properties';
const EVENT_ID = 'tidegate-event-id';
const SENT_AT = 'tidegate-sent-at';
const RECEIVED_AT = 'tidegate-received-at';
const VIA = 'tidegate-via';
const ORIGINAL = 'tidegate-original';
const TIME_ZONE = 'tidegate-time-zone';

const SYSTEM_PROPERTIES = [
  'message-id',
  'correlation-id',
  'user-id',
  'to',
  'content-type',
  'content-encoding',
  'absolute-expiry-time',
  'iothub-creation-time-utc',
  'iothub-interface-id',
  'iothub-message-schema',
  'dt-subject',
  'dt-dataschema',
] as const;
export type SystemProperty = (typeof SYSTEM_PROPERTIES)[number];

const RESERVED = new RegExp(
  `^(tidegate-|iothub-connection-|(iothub-message-source|iothub-enqueuedtime|${SYSTEM_PROPERTIES.join('|')})$)`,
  'i',
);

export interface MessageProperties {
  readonly system: Partial<Record<SystemProperty, string>>;
  readonly application: readonly Header[];
  /** This is how it was published, if it came over MQTT. */
  readonly envelope?: Envelope | undefined;
}

/** A sender's property under one of the hub's names is kept, under a name that no reader takes for the hub's word. */
const applicationHeaders = (properties: readonly Header[]): Header[] =>
  properties.map(([name, value]) => [RESERVED.test(name) ? `iothub-app-${name}` : name, value]);

export interface AuthMethod {
  /** It is `hub` when the token was signed with a policy's key. */
  readonly scope: 'device' | 'hub';
  readonly type: 'sas' | 'symkey' | 'x509' | 'password';
}

interface Identity {
  readonly deviceId: string;
  readonly moduleId?: string | null | undefined;
}

export interface Sender extends Identity {
  readonly generationId: string;
  readonly method?: AuthMethod;
  /** This is the Plug and Play model that it named as it connected. */
  readonly modelId?: string | undefined;
}

const identityHeaders = ({ deviceId, moduleId }: Identity): Header[] =>
  Object.entries({ [DEVICE_ID]: deviceId, ...(moduleId && { [MODULE_ID]: moduleId }) });

export function deviceHeaders(sender: Sender, { system, application, envelope }: MessageProperties): Buffer {
  const { scope = 'device', type = 'sas' } = sender.method ?? {};
  return encodeHeaders([
    FORMAT,
    ...identityHeaders(sender),
    [GENERATION_ID, sender.generationId],
    ['iothub-connection-auth-method', `{"scope":"${scope}","type":"${type}","issuer":"iothub"}`],
    [SOURCE, 'Telemetry'],
    ...Object.entries(sender.modelId ? { ...system, 'dt-dataschema': sender.modelId } : system),
    ...envelopeHeaders(envelope, eventTopicOf(sender.deviceId, sender.moduleId)),
    ...applicationHeaders(application),
  ]);
}

/** This is what the hub notes on a posted or emitted event. */
export interface Stamp {
  readonly backfill?: boolean;
  /** This is the version of the definition that accepted it. */
  readonly version?: number;
  /** They are kept as JSON. */
  readonly appProperties?: string;
  /** It is the same for every copy that a retry has stored. */
  readonly eventId?: string;
  /** Counts in place of its arrival when it is judged which event was sent last. */
  readonly sentAtMs?: number;
  /** This is the sender's zone, for the times of a refused event that state none. */
  readonly timeZone?: string;
}

function stampHeaders({ backfill, version, appProperties, eventId, sentAtMs, timeZone }: Stamp): Header[] {
  const headers: Header[] = [];
  if (backfill) headers.push([BACKFILL, 'true']);
  if (version !== undefined) headers.push([VERSION, String(version)]);
  if (appProperties !== undefined) headers.push([APP_PROPERTIES, appProperties]);
  if (eventId !== undefined) headers.push([EVENT_ID, eventId]);
  if (sentAtMs !== undefined) headers.push([SENT_AT, String(sentAtMs)]);
  if (timeZone !== undefined) headers.push([TIME_ZONE, timeZone]);
  return headers;
}

export interface StampedProperties extends MessageProperties {
  readonly stamp?: Stamp;
}

/** These are for events that a policy has sent. */
export const policyHeaders = (
  policy: string,
  { system, application, envelope, stamp = {} }: StampedProperties,
): Buffer =>
  encodeHeaders([
    FORMAT,
    [POLICY, policy],
    ...Object.entries(system),
    ...stampHeaders(stamp),
    ...envelopeHeaders(envelope),
    ...applicationHeaders(application),
  ]);

/** Gives the properties of a posted event, which has none of its own. */
export const postedProperties = (contentType: string, stamp?: Stamp): StampedProperties => ({
  system: { 'content-type': contentType },
  application: [],
  stamp,
});

/** Sequences rise within an origin, so a reader can tell a record that was written twice. */
export interface Origin {
  readonly origin: string;
  readonly sequence: number;
}

export const ORIGIN_HEADERS = 3;

/** Each emitted event begins with these. */
export const originHeaders = ({ origin, sequence }: Origin): Buffer =>
  encodeHeaders([FORMAT, [ORIGIN, origin], [SEQUENCE, String(sequence)]]);

export interface Emitted extends Stamp {
  readonly contentType?: string | undefined;
  /** They are from `copyOf` or `passedIdentityHeaders`, and are taken for the hub's word. No user's code may set them. */
  readonly inherited?: readonly Header[] | undefined;
  readonly properties?: readonly Header[];
  readonly envelope?: Envelope;
}

/** Gives the headers that follow an emitted event's origin. Many events can share them. */
export function ownHeaders({ contentType, inherited = [], properties = [], envelope, ...stamp }: Emitted): Buffer {
  const type: Header[] = contentType ? [['content-type', contentType]] : [];
  return encodeHeaders([
    ...stampHeaders(stamp),
    ...type,
    ...inherited,
    ...envelopeHeaders(envelope),
    ...applicationHeaders(properties),
  ]);
}

/** Gives an event's own headers once a definition has accepted it, and has put its own spelling in place of the body. */
export function admittedHeaders(own: Buffer, stamp: Stamp): Buffer {
  const kept = decodeHeaders(own).filter(([name]) => name !== 'content-type' && name !== 'content-encoding');
  return encodeHeaders([...stampHeaders(stamp), ...kept]);
}

export const hubEventHeaders = (
  event: Origin & Identity & Record<'source' | 'schema', string>,
  application: readonly Header[],
): Buffer =>
  encodeHeaders([
    FORMAT,
    [ORIGIN, event.origin],
    [SEQUENCE, String(event.sequence)],
    ...identityHeaders(event),
    [SOURCE, event.source],
    ['iothub-message-schema', event.schema],
    ['content-type', 'application/json'],
    ['content-encoding', 'utf-8'],
    ...application,
  ]);

export interface DecodedFrom {
  readonly deviceId: string;
  readonly generationId: string;
  /** This is the gateway, if the device did not speak for itself. */
  readonly via: string | undefined;
  readonly decoder: string;
  readonly topic: string;
  readonly original: Pick<LogRecord, 'partition' | 'offset' | 'arrivalMs'>;
}

/** Gives what follows the origin of a decoder's event. Its readers take it as they take the device's own. */
export function decodedHeaders(
  { deviceId, generationId, via, decoder, topic, original }: DecodedFrom,
  backfill: boolean,
): Buffer {
  const inherited: Header[] = [
    ['content-encoding', 'utf-8'],
    [DEVICE_ID, deviceId],
    [GENERATION_ID, generationId],
    [SOURCE, 'Telemetry'],
    [ORIGINAL, `${original.partition}/${original.offset}`],
  ];
  if (via) inherited.push([VIA, via]);
  return ownHeaders({
    backfill,
    sentAtMs: original.arrivalMs,
    contentType: 'application/json',
    inherited,
    envelope: { topic, qos: 1, retain: false },
    properties: [
      ['topic', topic],
      ['decoder', decoder],
    ],
  });
}

/** These are for a message that the hub publishes by itself. */
export const hubMessageHeaders = (envelope: Envelope): Buffer =>
  encodeHeaders([FORMAT, ...envelopeHeaders(envelope), ['topic', envelope.topic]]);

const FORMAT_BYTES = encodeHeaders([FORMAT]).length - 1;

/** Tells of a record of `telemetry`, by one byte, whether a decoder wrote it. Its second header is then its origin. */
export function isDecoded(record: NewRecord): boolean {
  const bytes = record instanceof RecordView ? record.bytes : record.headers;
  const first = afterVarint(bytes, record instanceof RecordView ? record.headersAt : 0);
  return bytes[first + FORMAT_BYTES] === 2 * ORIGIN.length;
}

/** Reads a view's headers where they lie, since a `Buffer` for them would cost more than the search. */
const inHeaders =
  <Name, Found>(find: (encoded: Buffer, name: Name, from: number) => Found, name: Name) =>
  (record: NewRecord): Found =>
    record instanceof RecordView ? find(record.bytes, name, record.headersAt) : find(record.headers, name, 0);

export const headerFinder = (name: string): ((record: NewRecord) => string | undefined) =>
  inHeaders(findHeader, new Bytes(Buffer.from(name)));

/** Finds one of the sender's own properties. */
export const propertyFinder = (lowerCaseName: string): ((record: NewRecord) => string | null | undefined) =>
  RESERVED.test(lowerCaseName) ? () => undefined : inHeaders(findHeaderInAnyCase, lowerCaseName);

const findOrigin = headerFinder(ORIGIN);
const findSequence = inHeaders(findWholeNumber, new Bytes(Buffer.from(SEQUENCE)));
const findBackfill = headerFinder(BACKFILL);

const findFormat = headerFinder(FORMAT[0]);

/** Gives nothing for a format that this release reads, or for a record that another program wrote. */
export function unknownFormatOf(record: NewRecord): string | undefined {
  const format = findFormat(record);
  return format === FORMAT[1] ? undefined : format;
}

export const deviceIdOf = headerFinder(DEVICE_ID);

const DEVICE_ID_BYTES = new Bytes(Buffer.from(DEVICE_ID));

/** Gives the place of the length of the device's id among the headers at `from`, or -1. */
export const deviceIdAt = (bytes: Buffer, from: number): number => headerValueAt(bytes, DEVICE_ID_BYTES, from);

const MODULE_ID_BYTES = new Bytes(Buffer.from(MODULE_ID));

/** Gives the device or module that sent it, as `join` spells that. A module's id follows its device's, so one search finds both. */
export function identityIn(record: NewRecord, join: (deviceId: string, moduleId: string | null) => string): string {
  const isView = record instanceof RecordView;
  const bytes = isView ? record.bytes : record.headers;
  const end = isView ? record.end : bytes.length;
  const at = deviceIdAt(bytes, isView ? record.headersAt : 0);
  if (at < 0) return '';
  const next = afterVarBytes(bytes, at);
  const { length } = MODULE_ID;
  const hasModule =
    next < end &&
    varintAt(bytes, next) === length &&
    areSame(Bytes.of(bytes).view, next + 1, MODULE_ID_BYTES.view, 0, length);
  return join(valueAt(bytes, at) ?? '', hasModule ? valueAt(bytes, next + 1 + length) : null);
}

export const policyOf = headerFinder(POLICY);
export const moduleIdOf = headerFinder(MODULE_ID);
export const generationIdOf = headerFinder(GENERATION_ID);
export const messageIdOf = headerFinder('message-id');
export const correlationIdOf = headerFinder('correlation-id');

export const isBackfill = (record: NewRecord): boolean => findBackfill(record) !== undefined;

const findVersion = headerFinder(VERSION);
const findAppProperties = headerFinder(APP_PROPERTIES);
const findEventId = headerFinder(EVENT_ID);
const findSentAt = headerFinder(SENT_AT);
const findTimeZone = headerFinder(TIME_ZONE);
const asNumber = (text: string | undefined) => (text === undefined ? undefined : Number(text));

export const stampOf = (record: NewRecord): Stamp => ({
  backfill: isBackfill(record),
  version: asNumber(findVersion(record)),
  appProperties: findAppProperties(record),
  eventId: findEventId(record),
  sentAtMs: asNumber(findSentAt(record)),
  timeZone: findTimeZone(record),
});

const findReceivedAt = headerFinder(RECEIVED_AT);

/** Tells when the device's message reached the hub, also in a route's copy and in a job's row that passes it on. */
export const receivedMsOf = (record: LogRecord): number =>
  Number(findReceivedAt(record) ?? findSentAt(record)) || record.arrivalMs;

export interface PassedIdentity extends Record<
  'deviceId' | 'generationId' | 'messageId' | 'correlationId',
  string | null
> {
  readonly receivedMs: number;
}

/** Gives what a job's row inherits from the device's message that it passes on. */
export function passedIdentityHeaders(identity: PassedIdentity): Header[] {
  const headers: Header[] = [
    [DEVICE_ID, identity.deviceId],
    [GENERATION_ID, identity.generationId],
    ['message-id', identity.messageId],
    ['correlation-id', identity.correlationId],
    [RECEIVED_AT, String(identity.receivedMs)],
  ];
  return headers.filter(([, value]) => value !== null);
}

export function originOf(record: NewRecord): Origin | undefined {
  const origin = findOrigin(record);
  return origin === undefined ? undefined : { origin, sequence: findSequence(record) };
}

/** Gives what a copy in another stream keeps. `inherited` has the sender's identity and the system properties. */
export function copyOf({ key, headers, body }: NewRecord) {
  const all = decodeHeaders(headers);
  return {
    key,
    body,
    properties: all.filter(([name]) => !RESERVED.test(name)),
    inherited: all.filter(([name]) => RESERVED.test(name) && !name.startsWith('tidegate-')),
  };
}

const OWN_PREFIX = new Bytes(Buffer.from('tidegate-'));

/** Writes the headers that a route's copy has after its origin, and returns how many they are. */
export function writeCopiedHeaders(writer: ByteWriter, record: RecordView, backfill: boolean): number {
  const source = Bytes.of(record.bytes);
  const { bytes, headersAt, end } = record;
  const prefixLength = OWN_PREFIX.buffer.length;
  if (backfill) writer.varString(BACKFILL).varString('true');
  writer.varString(SENT_AT).varString(String(record.arrivalMs));
  let count = varintAt(bytes, headersAt) + (backfill ? 2 : 1);
  let keptFrom = afterVarint(bytes, headersAt);
  for (let at = keptFrom, next; at < end; at = next) {
    next = afterVarBytes(bytes, afterVarBytes(bytes, at));
    const mayBeOwn = varintAt(bytes, at) >= prefixLength;
    if (!mayBeOwn || !areSame(source.view, afterVarint(bytes, at), OWN_PREFIX.view, 0, prefixLength)) continue;
    writer.copy(source, keptFrom, at);
    keptFrom = next;
    count--;
  }
  writer.copy(source, keptFrom, end);
  return count;
}

export type Properties = Readonly<Record<string, string | null>>;

/** Gives the sender's own properties alone, and nothing if there are none. */
export function ownPropertiesOf(record: NewRecord): Properties | undefined {
  const own = decodeHeaders(record.headers).filter(([name]) => !RESERVED.test(name));
  return own.length > 0 ? Object.fromEntries(own) : undefined;
}

export function propertiesOf(record: NewRecord): { properties: Properties; systemProperties: Properties } {
  const headers = decodeHeaders(record.headers);
  return {
    properties: Object.fromEntries(headers.filter(([name]) => !RESERVED.test(name))),
    systemProperties: Object.fromEntries(headers.filter(([name]) => RESERVED.test(name))),
  };
}
