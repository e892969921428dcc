// This lists what OData has and this service lacks, each with what to write in its place.
import type { TidegateError } from '#core/base';
import { invalidQuery } from './model.js';

const NO_TYPES = 'Numbers of all types compare as they are, and so do days and times.';

const FUNCTIONS = new Map([
  ['cast', NO_TYPES],
  ['isof', NO_TYPES],
  ['case', 'Join conditions with and and or.'],
  ['matchespattern', 'Use contains, startswith or endswith.'],
  ['substringof', "It is from OData 3. Write contains(Name,'text')."],
  ['replace', 'It is from OData 3.'],
  ['hassubset', 'Use any or all.'],
  ['hassubsequence', 'Use any or all.'],
]);

export function unsupportedFunction(name: string): TidegateError | undefined {
  const remedy = FUNCTIONS.get(name);
  return remedy === undefined ? undefined : invalidQuery(`The function ${name} is not supported.`, remedy);
}

/** Each pattern is tried where a token begins. */
export const UNSUPPORTED_TEXTS: readonly (readonly [pattern: RegExp, why: string])[] = [
  [
    /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|guid'/iy,
    "A GUID is stored as a string. Write it in 'single quotes' alone.",
  ],
  [/datetime(offset)?'/iy, 'That is a time of OData 3. Write it bare, as 2030-01-31T08:00:00Z.'],
  [/time'/iy, "That is a time of OData 3. Write a time of day as 08:00:00, and a length of time as duration'PT8H'."],
  [/(binary|x)'/iy, 'No property holds binary values.'],
  [/geo(graphy'|metry'|\.)/iy, 'Geographic values and functions are not supported.'],
  [/\d{4}-\d\d-\d\d +\d\d?:\d\d/y, 'A time has a T after its day, and a zone, as in 2030-01-31T08:00:00Z.'],
  [/@\w/y, 'Parameter aliases are not supported. Write the value in its place.'],
  [/\$(it|this|root)\b/y, '$it, $this and $root are not supported. Name the property alone.'],
  [/[[{]/y, "JSON values are not supported. Write a list as ('a','b')."],
];
