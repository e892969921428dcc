import { parseExact, type JsonObject } from '#core/base';
import { isCloudEvent, type EventChecker, type FaultyEvent, type Feed, type ValidEvent } from '#core/definitions';
import { ownPropertiesOf, type LogRecord, type Stamp } from '#core/events';
import { parseExactEvent } from '#core/scanner';

/** Picks and checks a definition's events among those of another stream. */
export class Feeding {
  readonly #devices: ReadonlySet<string | undefined> | undefined;
  readonly #wanted: readonly (readonly [name: string, value: string])[];

  constructor(
    private readonly feed: Feed,
    private readonly checker: EventChecker,
    private readonly maxJsonDepth: number,
  ) {
    this.#devices = feed.devices && new Set(feed.devices);
    this.#wanted = Object.entries(feed.properties ?? {});
  }

  /** Gives none if the record is not for this definition. It throws if the record is for it and is not JSON. */
  eventsOf(record: LogRecord, posted: Stamp, deviceId: string | undefined): (ValidEvent | FaultyEvent)[] {
    const { type, deviceIdProperty } = this.feed;
    if (this.#devices?.has(deviceId) === false) return [];
    const properties = ownPropertiesOf(record);
    if (this.#wanted.some(([name, value]) => properties?.[name] !== value)) return [];

    const values = this.#valuesOf(record);
    const inherited = posted.appProperties
      ? { ...properties, ...(parseExact(posted.appProperties) as JsonObject) }
      : properties;
    const arrivalMs = posted.backfill ? undefined : posted.sentAtMs || record.arrivalMs;
    // The id that the hub has authenticated outranks any that the body claims.
    const stamp = deviceIdProperty && deviceId ? { [deviceIdProperty]: deviceId } : undefined;
    return values
      .filter((value) => type === undefined || (isCloudEvent(value) ? value : inherited)?.type === type)
      .map((value) => {
        const { data, appProperties } = this.checker.unwrap(value);
        return this.checker.check(
          { data, appProperties: inherited ? { ...inherited, ...appProperties } : appProperties },
          { stamp, arrivalMs },
        );
      });
  }

  #valuesOf({ body }: LogRecord): unknown[] {
    try {
      const value = parseExactEvent(body, this.maxJsonDepth);
      return Array.isArray(value) ? value : [value];
    } catch (error) {
      // What is not JSON is no CloudEvent of the wanted type.
      if (this.feed.type === undefined) throw error;
      return [];
    }
  }
}
