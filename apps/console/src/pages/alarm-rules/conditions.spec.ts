import { expect, test } from 'vitest';
import { comparisonIn, coverageIn, devicesOf, whenOf, type Comparison, type Coverage } from './conditions';

test.each<[Comparison, string]>([
  [{ field: 'Temp', operator: '>', limit: -18.5 }, 'Temp > -18.5'],
  [{ field: 'ENERGY.Power', operator: '<=', tag: 'limits.low' }, 'ENERGY.Power <= $twin.tags.limits.low'],
  [{ field: 'Temp °C', operator: '<', tag: 'max-temp' }, '[[Temp °C]] < $twin.tags.[[max-temp]]'],
  [{ field: 'in', operator: '>=', limit: 0 }, '[[in]] >= 0'],
  [{ field: 'probes[1].value', operator: '>', limit: 5 }, 'probes[1].value > 5'],
  [{ field: 'a > 1 OR b', operator: '>', limit: 5 }, '[[a > 1 OR b]] > 5'],
])('%j is written as %s, and read back', (comparison, when) => {
  expect(whenOf(comparison)).toBe(when);
  expect(comparisonIn(when)).toEqual(comparison);
});

test.each([
  'Temp>5',
  'Temp > 5.0',
  'Temp > Other',
  'Temp > NaN',
  'a > 1 AND b > 2',
  'ABS(a) > 2',
  '$body > 2',
  undefined,
])('%s stays a condition, since the form would write it otherwise', (when) =>
  expect(comparisonIn(when)).toBeUndefined(),
);

test.each<[Coverage, string | undefined]>([
  [{ kind: 'all' }, undefined],
  [{ kind: 'ids', ids: `a, it's, "b,c"` }, String.raw`deviceId IN ['a', 'it\'s', 'b,c']`],
  [{ kind: 'tag', tag: 'kind', value: "x' OR 'a' = 'a" }, String.raw`tags.kind = 'x\' OR \'a\' = \'a'`],
  [{ kind: 'tag', tag: 'site.hall-no', value: '3' }, "tags.site.[[hall-no]] IN ['3', 3]"],
  [{ kind: 'condition', condition: "tags.a = 'x' AND tags.b = 'y'" }, "tags.a = 'x' AND tags.b = 'y'"],
  [{ kind: 'condition', condition: 'tags.hall = 3' }, 'tags.hall = 3'],
])('%j is written as %s, and read back', (coverage, devices) => {
  expect(devicesOf(coverage)).toBe(devices);
  expect(coverageIn(devices)).toEqual(coverage);
});
