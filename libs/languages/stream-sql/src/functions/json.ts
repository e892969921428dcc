import { expected, toText } from '../values/convert.js';
import { unlessDataError } from '../values/data-error.js';
import { JsonReader } from '../values/json-reader.js';
import { toJson } from '../values/json-writer.js';
import { fieldOf, isRecord } from '../values/record.js';
import { isArray, type Present, type Value } from '../values/value.js';
import { checkTextLength, scalar } from './arguments.js';
import type { ScalarFunction } from './scalar-function.js';

const reader = new JsonReader(64);
const PATH_STEP = /\.([^.["\s]+)|\."([^"]*)"|\[(\d+)\]/gy;

const isNested = (value: Value | undefined) => isRecord(value) || isArray(value);

/** Gives nothing if the value is not JSON text. */
const parse = (text: Value) => (typeof text === 'string' ? unlessDataError(() => reader.read(text)) : undefined);

/** `json` is text, or what text was already read into. */
function valueAt(json: Present, path: string): Value {
  const steps = [...path.slice(1).matchAll(PATH_STEP)];
  if (`$${steps.map(([step]) => step).join('')}` !== path) throw expected('a path such as "$.items[0].name"', path);
  let value = isNested(json) ? json : parse(json);
  for (const [, name, quoted = '', index] of steps)
    value = index && isArray(value) ? value[+index] : index ? null : fieldOf(value, name ?? quoted);
  return value ?? null;
}

/** Measures first, as an array may hold one long text many times over. */
function stringify(whole: Value): string {
  let length = 0;
  const measure = (value: Value): void => {
    // There is a bracket, and then a comma or the other bracket for each item. A field's name has a colon too.
    if (isArray(value)) length += 1 + (value.length || 1);
    else if (isRecord(value)) length += 1 + (2 * value.size || 1);
    else length += toJson(value).length;
    checkTextLength(length);
    if (isArray(value)) value.forEach(measure);
    else if (isRecord(value)) for (const field of value) field.forEach(measure);
  };
  measure(whole);
  return toJson(whole);
}

const OURS = [
  scalar('ISJSON', 1, ([text]) => +isNested(parse(text))),
  scalar('JSON_VALUE', 2, ([json, path]) => {
    const value = valueAt(json, toText(path));
    return value === null || isNested(value) ? null : toText(value);
  }),
  scalar('JSON_QUERY', [1, 2], ([json, path = '$']: [Present, Present?]) => {
    const value = valueAt(json, toText(path));
    return isNested(value) ? stringify(value) : null;
  }),
  scalar('JSON_STRINGIFY', 1, ([value]) => stringify(value)),
];

export const JSON_FUNCTIONS: readonly ScalarFunction[] = [
  scalar('JSON_PARSE', 1, ([text]) => parse(text) ?? null),
  ...OURS.map((ours) => ({ ...ours, isOurs: true as const })),
];
