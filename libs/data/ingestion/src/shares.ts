import { exactJson, getOrAdd, TidegateError } from '#core/base';
import { describeFaults, type AdmittedEvent, type EventChecker, type FaultyEvent } from '#core/definitions';
import { InvalidEventsError, policyHeaders, postedProperties, type EventFault } from '#core/events';
import type { StoredDefinition } from '#data/data-sets';
import type { Settings } from '#platform/settings';
import type { UnloggedEvent } from '#streams/groups';
import type { Message } from '#streams/streams';
import type { Try } from './idempotent-requests.js';
import type { Incoming } from './incoming.js';
import type { DefinitionPostOptions } from './options.js';

const JSON_TYPE = 'application/json';
/** Defaults and a CSV file's column names make events larger than they were sent, but only so much. */
const GROWTH = 8;

/** One definition's share of a request, sorted into what its stream takes and what becomes dead letters. */
export class Share {
  readonly admitted: { readonly event: AdmittedEvent; readonly orderKey: string | undefined }[] = [];
  readonly refused: { readonly event: FaultyEvent; readonly body: Buffer; readonly admittedBefore: number }[] = [];
  readonly #checker: EventChecker;

  constructor(
    readonly target: StoredDefinition,
    private readonly options: DefinitionPostOptions,
    private readonly policy: string,
    private readonly maxMessageBytes: number,
    private readonly arrivalMs: number,
  ) {
    this.#checker = target.checker.inZone(options.timeZone);
  }

  /** Returns the bytes that it will store, or else the faults that refuse the request. */
  add({ value, fault, key, line }: Incoming): number | readonly EventFault[] {
    // Only the events of a file have lines.
    const arrivalMs = line === undefined && !this.options.backfill ? this.arrivalMs : undefined;
    const event = fault ? { faults: [{ path: '', message: fault }] } : this.#checker.admit(value, { arrivalMs });
    if (!event.faults) {
      this.admitted.push({ event, orderKey: this.options.partitionKey ?? key });
      return event.body.length;
    }
    const body = this.options.onFault === 'dead-letter' && Buffer.from(fault ? (value as string) : exactJson(value));
    if (!body || body.length > this.maxMessageBytes) return event.faults.map((each) => ({ line, ...each }));
    this.refused.push({ event, body, admittedBefore: this.admitted.length });
    return body.length;
  }

  /** They are saved after the admitted events. A replay must still not outrank a later event of its key among those. */
  deadLetters(): UnloggedEvent[] {
    const { backfill, timeZone } = this.options;
    const lastOfKey = this.#lastOfKey();
    return this.refused.map(({ event: { faults, key }, body, admittedBefore }) => {
      const isSuperseded = key !== undefined && (lastOfKey.get(key) ?? -1) >= admittedBefore;
      const stamp = { backfill, timeZone, ...(isSuperseded && { sentAtMs: 0 }) };
      const headers = policyHeaders(this.policy, postedProperties(JSON_TYPE, stamp));
      return { key: null, headers, body, reason: describeFaults(faults) };
    });
  }

  /** Under an `Idempotency-Key`, they are marked so that copies from several tries count as one, sent at the first. */
  messages(attempt: Try | undefined): Message[] {
    const stamp = { version: this.target.version, backfill: this.options.backfill, sentAtMs: attempt?.firstSentAtMs };
    const usual = postedProperties(JSON_TYPE, stamp);
    const lastOfKey = attempt && this.#lastOfKey();
    return this.admitted.map(({ event: { key, body, appProperties }, orderKey }, index) => {
      const eventId = attempt && key === undefined ? `${attempt.id}/${this.target.id}/${index}` : undefined;
      // If a try stores only this one, it must not outrank the later event of its key that a retry brings.
      const isSuperseded = lastOfKey && key !== undefined && lastOfKey.get(key) !== index;
      const own = (eventId ?? appProperties ?? isSuperseded) && {
        ...stamp,
        eventId,
        appProperties,
        ...(isSuperseded && { sentAtMs: 0 }),
      };
      return { body, properties: own ? postedProperties(JSON_TYPE, own) : usual, key: key ?? orderKey };
    });
  }

  #lastOfKey(): Map<string | undefined, number> {
    return new Map(this.admitted.map(({ event }, index) => [event.key, index]));
  }
}

/** Checks every event. One fault refuses them all, unless dead letters were asked for. */
export function checkedShares(
  events: readonly Incoming[],
  options: DefinitionPostOptions,
  policy: string,
  settings: Settings,
  arrivalMs: number,
): Share[] {
  const shares = new Map<StoredDefinition, Share>();
  const maxBytes = GROWTH * settings.maxHttpBodyBytes;
  let bytes = 0;
  InvalidEventsError.throwIfAny(events, (event) => {
    const newShare = () => new Share(event.target, options, policy, settings.maxMessageBytes, arrivalMs);
    const added = getOrAdd(shares, event.target, newShare).add(event);
    if (typeof added !== 'number') return added;
    if ((bytes += added) <= maxBytes) return [];
    throw new TidegateError(
      'body.too_large',
      `As they are stored, the events are over the limit of ${maxBytes} bytes.`,
      'Send them in parts.',
    );
  });
  return [...shares.values()];
}
