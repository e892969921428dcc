import type { AlarmRouting } from '#core/api';
import type { CommandRequest } from '#core/device-model';
import {
  decodedHeaders,
  EventList,
  MQTT_MESSAGES,
  ownHeaders,
  TELEMETRY,
  type DecodedFrom,
  type Envelope,
  type Header,
  type LogPosition,
} from '#core/events';

/** What a checkpoint does outside its own state. The feature that owns a kind registers the writer that stores it. */
export interface Effect {
  readonly kind: string;
}

/** These are a checkpoint's events for one stream or definition. */
export interface EventsEffect extends Effect {
  readonly kind: 'events';
  readonly stream: string;
  readonly events: EventList;
}

/** This is how a processor's code asks for an event. It can set none of the headers that are the hub's word. */
export interface EventEffect extends Effect {
  readonly kind: 'event';
  readonly stream: string;
  readonly key: Buffer | null;
  readonly body: Buffer;
  readonly properties: readonly Header[];
}

/** This is how a decoder asks for an event of a device. */
export interface DecodedEffect extends Effect {
  readonly kind: 'decoded';
  readonly from: DecodedFrom;
  readonly body: Buffer;
}

export interface CommandEffect extends Effect, Omit<CommandRequest, 'cause'> {
  readonly kind: 'command';
}

/** A change to a twin's desired properties. */
export interface PatchEffect extends Effect {
  readonly kind: 'patch';
  readonly clientId: string;
  /** A JSON object, as text. */
  readonly patch: string;
}

/** A message for the subscribers of an MQTT topic. */
export interface PublishEffect extends Effect {
  readonly kind: 'publish';
  readonly topic: string;
  readonly body: Buffer;
  readonly retain: boolean;
}

/** Says that something is wrong with a device, or no longer is. Saying it again changes only the peak. */
export interface AlarmEffect extends Effect {
  readonly kind: 'alarm';
  /** A group has one active alarm for each rule and device. */
  readonly rule: string;
  readonly deviceId: string;
  readonly isActive: boolean;
  readonly message: string;
  readonly routing: AlarmRouting;
  /** It defaults to the arrival of the event that caused it, or else to now. */
  readonly atMs?: number | undefined;
  readonly values?: Readonly<Record<string, unknown>> | undefined;
  readonly peak?: number | undefined;
}

export const envelopeOf = ({ topic, retain }: PublishEffect): Envelope => ({ topic, qos: 1, retain });

/** Those that a processor's code can ask for. */
export type ProcessorEffect = EventEffect | CommandEffect | PatchEffect | PublishEffect;

export interface Cause extends LogPosition {
  readonly arrivalMs: number;
}

export type Caused<Kind extends Effect = Effect> = Kind & {
  readonly cause?: Cause | undefined;
  /** Whether history caused it. */
  readonly backfill: boolean;
};

/** Events and rows only record. Any other kind, also one that is added later, may switch a machine or call a person. */
export const actsOutside = (kind: string): boolean => kind !== 'event' && kind !== 'events' && kind !== 'rows';

const isEvent = (effect: Effect): effect is EventEffect => effect.kind === 'event';
const isDecodedEvent = (effect: Effect): effect is DecodedEffect => effect.kind === 'decoded';
const isPublish = (effect: Effect): effect is PublishEffect => effect.kind === 'publish';
export const isEvents = (effect: Effect): effect is EventsEffect => effect.kind === 'events';

const PLAIN_HEADERS = { live: ownHeaders({}), history: ownHeaders({ backfill: true }) };

/** Gathers the effects of one checkpoint. Those by which history would act outside are only counted. */
export class EffectList {
  readonly effects: Caused[] = [];
  readonly withheld: Record<string, number> = {};
  readonly #events = new Map<string, EventsEffect>();

  /** These are among `effects` too. */
  get events(): EventsEffect[] {
    return [...this.#events.values()];
  }

  /** Gives the list to which events for a stream or a definition are added. */
  eventsTo(stream: string): EventList {
    return (this.#events.get(stream) ?? this.#beginEvents(stream)).events;
  }

  add(effect: Effect, cause: Cause | undefined, backfill: boolean): void {
    if (isEvent(effect)) this.addEvent(effect, cause?.arrivalMs, backfill);
    else if (isDecodedEvent(effect)) this.#addDecoded(effect, backfill);
    else if (backfill && actsOutside(effect.kind)) this.withheld[effect.kind] = (this.withheld[effect.kind] ?? 0) + 1;
    else {
      // A spread that adds members takes four times as long.
      this.effects.push(Object.assign({}, effect, { cause, backfill }));
      if (isPublish(effect)) this.#addMessage(effect, cause?.arrivalMs);
    }
  }

  addEvent(event: Omit<EventEffect, 'kind'>, arrivalMs: number | undefined, backfill: boolean): void {
    const { stream, key, body, properties } = event;
    const plain = backfill ? PLAIN_HEADERS.history : PLAIN_HEADERS.live;
    const headers = properties.length > 0 ? ownHeaders({ backfill, properties }) : plain;
    this.eventsTo(stream).addRecord({ key, body, headers }, arrivalMs);
  }

  #addDecoded({ from, body }: DecodedEffect, backfill: boolean): void {
    const record = { key: Buffer.from(from.deviceId), body, headers: decodedHeaders(from, backfill) };
    this.eventsTo(TELEMETRY).addRecord(record, from.original.arrivalMs);
  }

  #addMessage(publish: PublishEffect, arrivalMs: number | undefined): void {
    const headers = ownHeaders({ envelope: envelopeOf(publish), properties: [['topic', publish.topic]] });
    this.eventsTo(MQTT_MESSAGES).addRecord({ key: null, body: publish.body, headers }, arrivalMs);
  }

  #beginEvents(stream: string): EventsEffect {
    const effect: EventsEffect = { kind: 'events', stream, events: new EventList() };
    this.effects.push({ ...effect, backfill: false });
    this.#events.set(stream, effect);
    return effect;
  }
}
