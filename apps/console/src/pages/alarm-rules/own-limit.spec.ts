import { expect, test } from 'vitest';
import { isToldByTags, ownLimit } from './own-limit';

const twin = { deviceId: 'a', tags: { site: 'north', floor: 3, limits: { high: -18 } } };

test.each([
  [{ tag: 'limits.high' }, undefined, -18],
  [{ tag: 'site' }, undefined, undefined],
  [{ limit: 8 }, "deviceId IN ['a', 'b']", 8],
  [{ limit: 8 }, "deviceId IN ['b']", undefined],
  [{ tag: 'limits.high' }, "tags.site = 'north'", -18],
  [{ limit: 8 }, "tags.site = 'south'", undefined],
  [{ limit: 8 }, "tags.floor IN ['3', 3]", 8],
])('a twin tells the limit %j of the devices %s', (comparison, devices, expected) => {
  expect([isToldByTags(devices), ownLimit(comparison, devices, twin)]).toEqual([true, expected]);
});

test('any other condition is left to the hub', () => {
  expect(["tags.site = 'north' AND tags.floor = 3", 'tags.floor > 2'].filter(isToldByTags)).toEqual([]);
});
