import { createHash } from 'node:crypto';
import { exactJson, isJsonObject, itemAt, parseExact, type JsonObject } from '#core/base';
import type { EventFault } from '#core/events';
import { allProperties, type Definition, type Property } from './definition.js';
import { isEnvelope, unwrap, type Unwrapped } from './envelope.js';
import { MemberChecker, tooLarge, type Members, type Value } from './members.js';
import { MembersJson } from './members-json.js';
import { Refusal } from './refusal.js';
import { expected, SCALAR_READERS } from './scalars.js';
import { speltReader } from './spelt-json.js';
import { Clock } from './time.js';

export interface ValidEvent {
  readonly faults?: undefined;
  readonly members: Members;
  readonly appProperties: JsonObject | undefined;
}

/** This is a valid event as a definition's stream holds it. */
export interface AdmittedEvent {
  readonly faults?: undefined;
  readonly key: string | undefined;
  readonly body: Buffer;
  /** They are kept as JSON. */
  readonly appProperties: string | undefined;
}

export interface FaultyEvent {
  readonly faults: readonly EventFault[];
  /** It has a key if its indexed properties are valid. */
  readonly key?: string;
}

/** This is what the hub knows of an event beside its body. */
export interface Circumstances {
  /** These are members that the hub knows better than the sender. */
  readonly stamp?: JsonObject;
  /** Only a live event has one. That of a file or of backfill says nothing about its times. */
  readonly arrivalMs?: number;
}

const MAX_KEY_LENGTH = 200;
const FAULTS_IN_A_REASON = 10;

const faulty = ({ reason }: Refusal): FaultyEvent => ({ faults: [{ path: '', message: reason }] });

export const describeFaults = (faults: readonly EventFault[]): string =>
  faults
    .slice(0, FAULTS_IN_A_REASON)
    .map(({ path, message }) => (path ? `${path}: ${message}` : message))
    .join(' ');

/** Finds the value at a path of names, which passes through no array. */
export function valueAt(properties: readonly Property[], path: readonly string[]): (members: Members) => Value {
  const index = properties.findIndex(({ name }) => name === path[0]);
  if (index < 0) return () => undefined;
  if (path.length === 1) return ({ values }) => values[index];
  const inner = valueAt(properties[index]?.properties ?? [], path.slice(1));
  return ({ values }) => values[index] && inner(values[index] as Members);
}

/** This is one version of a definition, made ready to check many events. */
export class EventChecker {
  readonly json: MembersJson;
  readonly #clock: Clock;
  readonly #members: MemberChecker;
  #readSpelt: ReturnType<typeof speltReader> | undefined;
  readonly #keyParts: readonly ((members: Members) => Value)[];
  readonly #plainKey: RegExp;
  /** A definition of whole CloudEvents wants them left wrapped. */
  readonly #describesCloudEvents: boolean;

  constructor(
    readonly definition: Pick<Definition, 'properties' | 'timeZone' | 'epochUnit'>,
    private readonly maxBytes: number,
  ) {
    const { properties } = definition;
    this.json = new MembersJson(properties);
    this.#clock = new Clock(definition);
    this.#members = new MemberChecker(properties, this.#clock);
    // They are sorted, so that putting the properties in another order changes no key.
    this.#keyParts = allProperties(properties)
      .filter(({ property }) => property.indexed)
      .map(({ path }) => path)
      .sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1))
      .map((path) => valueAt(properties, path));
    this.#plainKey = new RegExp(`^(?:[\\w.:-]*\\|){${this.#keyParts.length}}$`);
    this.#describesCloudEvents = properties.some(({ name }) => name === 'specversion');
  }

  get isKeyed(): boolean {
    return this.#keyParts.length > 0;
  }

  /** Gives a checker for a sender whose time zone outranks the definition's. */
  inZone(timeZone: string | undefined): EventChecker {
    return timeZone ? new EventChecker({ ...this.definition, timeZone }, this.maxBytes) : this;
  }

  unwrap(value: unknown): Unwrapped {
    return this.#describesCloudEvents && !isEnvelope(value) ? { data: value } : unwrap(value);
  }

  check({ data, appProperties }: Unwrapped, { stamp, arrivalMs }: Circumstances = {}): ValidEvent | FaultyEvent {
    if (data === undefined) return faulty(new Refusal('The envelope has no Data, or the CloudEvent no JSON data.'));
    if (!isJsonObject(data)) return faulty(expected('an object', data));
    const { members, faults } = this.#members.check(stamp ? { ...data, ...stamp } : data, this.maxBytes, arrivalMs);
    if (faults.length === 0 && members.extra && members.extra.length === Object.keys(data).length) {
      // Kept as extra members, it would be a row of nulls that looks like success.
      return faulty(new Refusal(`The event has none of the definition's properties, such as "${this.#example}".`));
    }
    const time = appProperties?.EventTime ?? undefined;
    const EventTime = time === undefined ? undefined : SCALAR_READERS.DateTime(time, this.#clock, arrivalMs);
    if (EventTime instanceof Refusal) faults.push({ path: 'AppProperties.EventTime', message: EventTime.reason });
    if (faults.length === 0) return { members, appProperties: appProperties && { ...appProperties, EventTime } };
    const hasKey = this.isKeyed && this.#keyParts.every((part) => typeof part(members) === 'string');
    return hasKey ? { faults, key: this.keyOf(members) } : { faults };
  }

  /** Reads the body of an admitted event. */
  reread(json: string): Members {
    this.#readSpelt ??= speltReader(this.definition.properties);
    return this.#readSpelt(json) ?? this.#members.reread(parseExact(json) as JsonObject);
  }

  admit(value: unknown, circumstances?: Circumstances): AdmittedEvent | FaultyEvent {
    const event = this.check(this.unwrap(value), circumstances);
    if (event.faults) return event;
    const body = Buffer.from(this.json.whole(event.members));
    const appProperties = event.appProperties && exactJson(event.appProperties);
    if (body.length + (appProperties?.length ?? 0) > this.maxBytes) return faulty(tooLarge(this.maxBytes));
    return { key: this.keyOf(event.members), body, appProperties };
  }

  /** Spells it as a sender could post it, with nothing left to a default or a time zone. */
  spelt({ members, appProperties }: ValidEvent): Buffer {
    const data = this.json.whole(members);
    return Buffer.from(appProperties ? `{"AppProperties":${exactJson(appProperties)},"Data":${data}}` : data);
  }

  /** The key is equal for events with equal indexed properties, and short enough for an index. */
  keyOf(members: Members): string | undefined {
    if (!this.isKeyed) return undefined;
    let plain = '';
    for (const part of this.#keyParts) plain += `${part(members) as string}|`;
    // Neither form can be taken for the other, or for a hash.
    const key = this.#plainKey.test(plain) ? plain : JSON.stringify(this.#keyParts.map((part) => part(members)));
    return key.length > MAX_KEY_LENGTH ? createHash('sha256').update(key).digest('base64url') : key;
  }

  get #example(): string {
    return itemAt(this.definition.properties, 0).name;
  }
}
