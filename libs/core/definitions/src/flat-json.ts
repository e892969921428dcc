import type { Property } from './definition.js';
import type { Members } from './members.js';
import { scalarJson } from './scalars.js';

const MOST_PROPERTIES = 64;

const asPattern = (text: string) =>
  text.replace(/\W/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/**
 * Reads back what `MembersJson` wrote of single values, whose spelling there is already the one that `Members` has.
 * NULL counts as absent. It gives nothing for an event with anything else in it, or with an escape.
 */
export function flatReader(properties: readonly Property[]): (json: string) => Members | undefined {
  const members = properties.slice(0, MOST_PROPERTIES).map(({ name, dataType, array }) => {
    // It matches nothing in JSON, and keeps the groups' numbers those of the properties.
    if (dataType === 'IoTSchema' || array) return '(\\0)?';
    const value = scalarJson(dataType, '') === '' ? '([-\\d.]+|true|false)' : '"([^"\\\\]*)"';
    return `(?:${asPattern(JSON.stringify(name))}:(?:${value}|null),?)?`;
  });
  const pattern = new RegExp(`^\\{${members.join('')}\\}$`);
  return (json) => {
    const match = properties.length <= MOST_PROPERTIES && pattern.exec(json);
    return match ? { values: match.slice(1), extra: undefined } : undefined;
  };
}
