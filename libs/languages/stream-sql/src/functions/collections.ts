import { expected, toText } from '../values/convert.js';
import { fieldOf, isRecord } from '../values/record.js';
import { isArray, typeOf, type Value } from '../values/value.js';
import { scalar, toWhole } from './arguments.js';

function toArray(value: Value): readonly Value[] {
  if (!isArray(value)) throw expected('an array', value);
  return value;
}

/** A field of that whole name comes first. Only without one do dots form a path. */
function property(record: Value, name: string): Value {
  if (!isRecord(record)) return null;
  // Only the hub says what is in `IoTHub`, so a body's field must not stand in for a path into it.
  const whole = /^iothub\./i.test(name) ? undefined : fieldOf(record, name);
  return whole !== undefined ? whole : (name.split('.').reduce<Value | undefined>(fieldOf, record) ?? null);
}

export const COLLECTION_FUNCTIONS = [
  scalar('GetArrayLength', 1, ([array]) => toArray(array).length),
  scalar('GetArrayElement', 2, ([array, index]) => toArray(array)[toWhole(index)] ?? null),
  scalar('GetRecordPropertyValue', 2, ([record, name]) => property(record, toText(name))),
  scalar('GetType', 1, ([value]) => typeOf(value)),
];
