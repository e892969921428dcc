import { expect, test } from 'vitest';
import { variableFor } from './export.js';

test('a plain name gives a plain variable', () =>
  expect(variableFor(['device', 'sensor-1'], ['secondaryKey'])).toBe('HUB_SECRET_DEVICE__SENSOR_1__SECONDARY_KEY'));

test('no two secrets share a variable, and a shell can set each', () => {
  const owners = ['a-b', 'a_b', 'a.b', 'A-b', 'a--b', 'a/b', 'a', 'a/secondary', 'a-secondary'];
  const paths = [['key'], ['secondaryKey'], ['desired', 'token'], ['desired', 'Token'], ['desiredToken']];
  const names = owners.flatMap((owner) => paths.map((path) => variableFor(['device', ...owner.split('/')], path)));
  expect(new Set(names).size).toBe(names.length);
  expect(names.filter((name) => !/^\w+$/.test(name))).toEqual([]);
});
