import { getOrAdd, plainText, Zone } from '#core/base';
import { suggestion } from '#languages/syntax';
import { DataError } from './data-error.js';

/** Only real zones get here, so they are few. Their names are in lower case. */
const zones = new Map<string, Zone>();

/** Throws a `DataError` if there is none. */
export function zoneNamed(name: string): Zone {
  const key = name.toLowerCase();
  try {
    return getOrAdd(zones, key, () => new Zone(name));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new DataError(`There is no time zone "${plainText(name, 60)}".${hintFor(name)}`);
  }
}

function hintFor(name: string): string {
  const remedy = " Use its IANA name, such as 'Europe/Berlin' or 'America/New_York'.";
  if (/ time$/i.test(name)) return ` Windows' names are not supported.${remedy}`;
  return suggestion(name, Intl.supportedValuesOf('timeZone')) || remedy;
}
