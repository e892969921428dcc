import { DateTime } from './date-time.js';
import { isArray, WholeFloat, type Value } from './value.js';

export const labelOf = (name: string): string => `${JSON.stringify(name)}:`;

export function toJson(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return `${value}`;
  // The point keeps it a float for the next job.
  if (value instanceof WholeFloat) return Math.abs(value.value) < 1e21 ? `${value.value}.0` : `${value.value}`;
  if (value instanceof DateTime) return `"${value.toString()}"`;
  if (isArray(value)) return `[${value.map(toJson).join()}]`;
  let members = '';
  value.forEach((member, name) => (members += (members ? ',' : '') + labelOf(name) + toJson(member)));
  return `{${members}}`;
}
