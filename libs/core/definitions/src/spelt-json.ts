import { allProperties, type Property } from './definition.js';
import type { Members, Value } from './members.js';
import { scalarJson } from './scalars.js';

const MOST_PROPERTIES = 64;

const asPattern = (text: string) =>
  text.replace(/\W/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Each property has one capture, which for a group is its opening brace, and is followed by those of its members. */
function membersPattern(properties: readonly Property[]): string {
  const members = properties.map(({ name, dataType, array, properties: inner = [] }) => {
    // It matches nothing in JSON.
    if (array) return '(\\0)?';
    const value =
      dataType === 'IoTSchema'
        ? `(\\{)${membersPattern(inner)}\\}`
        : scalarJson(dataType, '') === ''
          ? '([-\\d.]+|true|false)'
          : '"([^"\\\\]*)"';
    return `(?:${asPattern(JSON.stringify(name))}:(?:${value}|null),?)?`;
  });
  return members.join('');
}

type MembersOf = (match: RegExpExecArray) => Members;

function membersReader(properties: readonly Property[], nextCapture: () => number): MembersOf {
  const slots = properties.map(({ dataType, array, properties: inner = [] }) => ({
    capture: nextCapture(),
    group: dataType === 'IoTSchema' && !array ? membersReader(inner, nextCapture) : undefined,
  }));
  return (match) => {
    const values = slots.map(({ capture, group }): Value => (group && match[capture] ? group(match) : match[capture]));
    return { values, extra: undefined };
  };
}

/**
 * Reads back what `MembersJson` wrote of single values and their groups, whose spelling there is already the one that
 * `Members` has. NULL counts as absent. It gives nothing for an event with anything else in it, or with an escape.
 */
export function speltReader(properties: readonly Property[]): (json: string) => Members | undefined {
  if (allProperties(properties).length > MOST_PROPERTIES) return () => undefined;
  const pattern = new RegExp(`^\\{${membersPattern(properties)}\\}$`);
  let captures = 0;
  const membersOf = membersReader(properties, () => ++captures);
  return (json) => {
    const match = pattern.exec(json);
    return match ? membersOf(match) : undefined;
  };
}
