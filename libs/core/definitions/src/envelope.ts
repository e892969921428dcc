import { isJsonObject, type JsonObject } from '#core/base';

export interface Unwrapped {
  readonly data: unknown;
  /** This is what the sender says about the event. */
  readonly appProperties?: JsonObject;
}

export const isCloudEvent = (value: unknown): value is JsonObject =>
  isJsonObject(value) && typeof value.specversion === 'string' && 'source' in value && 'type' in value;

export const isEnvelope = (value: unknown): value is JsonObject => isJsonObject(value) && 'AppProperties' in value;

/** Takes the data out of an `AppProperties` envelope or a CloudEvent. Anything else is its own data. */
export function unwrap(value: unknown): Unwrapped {
  if (isEnvelope(value)) {
    // The last four steer another vendor's host, and say nothing about the event.
    const { AppProperties, Data, AcceptInvalidSchema, Priority, NumberOfRetries, IgnoreLastServiceId, ...rest } = value;
    const given = isJsonObject(AppProperties) ? AppProperties : AppProperties !== null && { AppProperties };
    return { data: Data, appProperties: { ...rest, ...given } };
  }
  if (!isCloudEvent(value)) return { data: value };
  const { data, specversion, source, time, ...attributes } = value;
  return { data, appProperties: { ApplicationName: source, EventTime: time, ...attributes } };
}

/** Does the reverse, for data that has been changed. */
export const rewrap = (original: unknown, data: unknown): unknown =>
  isEnvelope(original) ? { ...original, Data: data } : isCloudEvent(original) ? { ...original, data } : data;
