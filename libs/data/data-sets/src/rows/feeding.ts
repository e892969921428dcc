import { parseExact, type JsonObject } from '#core/base';
import { isCloudEvent, type EventChecker, type FaultyEvent, type Feed, type ValidEvent } from '#core/definitions';
import { deviceIdOf, propertiesOf, stampOf, type LogRecord } from '#core/events';
import { parseExactEvent } from '#core/scanner';

/** Picks and checks a definition's events among those of another stream. */
export class Feeding {
  readonly #devices: ReadonlySet<string | undefined> | undefined;

  constructor(
    private readonly feed: Feed,
    private readonly checker: EventChecker,
    private readonly maxJsonDepth: number,
  ) {
    this.#devices = feed.devices && new Set(feed.devices);
  }

  /** Gives none if the record is not for this definition. It throws if the record is for it and is not JSON. */
  eventsOf(record: LogRecord): (ValidEvent | FaultyEvent)[] {
    const { properties: wanted = {}, type, deviceIdProperty } = this.feed;
    const deviceId = deviceIdOf(record);
    if (this.#devices?.has(deviceId) === false) return [];
    const { properties } = propertiesOf(record);
    if (Object.entries(wanted).some(([name, value]) => properties[name] !== value)) return [];

    const values = this.#valuesOf(record);
    const posted = stampOf(record);
    const inherited = { ...properties, ...(parseExact(posted.appProperties ?? '{}') as JsonObject) };
    const arrivalMs = posted.backfill ? undefined : posted.sentAtMs || record.arrivalMs;
    // The id that the hub has authenticated outranks any that the body claims.
    const stamp = deviceIdProperty && deviceId ? { [deviceIdProperty]: deviceId } : undefined;
    return values
      .filter((value) => type === undefined || (isCloudEvent(value) ? value : inherited).type === type)
      .map((value) => {
        const { data, appProperties } = this.checker.unwrap(value);
        return this.checker.check({ data, appProperties: { ...inherited, ...appProperties } }, { stamp, arrivalMs });
      });
  }

  #valuesOf({ body }: LogRecord): unknown[] {
    try {
      return [parseExactEvent(body, this.maxJsonDepth)].flat();
    } catch (error) {
      // What is not JSON is no CloudEvent of the wanted type.
      if (this.feed.type === undefined) throw error;
      return [];
    }
  }
}
