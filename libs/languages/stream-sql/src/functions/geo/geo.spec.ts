import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonReader } from '../../values/json-reader.js';
import { toJson } from '../../values/json-writer.js';
import { doubleOf } from '../../values/value.js';
import { GEO_FUNCTIONS } from './index.js';

const call = (name, ...values) => GEO_FUNCTIONS.find((geo) => geo.name === name).call(values, { locale: {} });
const metres = (a, b) => doubleOf(call('ST_DISTANCE', a, b));
const relations = (a, b) => ['ST_WITHIN', 'ST_INTERSECTS', 'ST_OVERLAPS'].map((name) => call(name, a, b));
const ring = (west, south, east, north) =>
  `(${west} ${south}, ${east} ${south}, ${east} ${north}, ${west} ${north}, ${west} ${south})`;
const box = (...sides) => `POLYGON (${ring(...sides)})`;
const FRAME = `POLYGON (${ring(0, 0, 9, 9)}, ${ring(3, 3, 6, 6)})`;
const NOTCHED = 'POLYGON ((0 0, 9 0, 9 9, 6 9, 6 3, 3 3, 3 9, 0 9, 0 0))';

test('shapes are made latitude first, and stored as GeoJSON with longitude first', () => {
  const [a, b, c] = [call('CreatePoint', 1.5, 2), 'POINT (3 4)', 'point(0 5)'];
  expect([a, call('CreateLineString', a, b), call('CreatePolygon', a, b, c, a)].map(toJson)).toEqual([
    '{"type":"Point","coordinates":[2.0,1.5]}',
    '{"type":"LineString","coordinates":[[2.0,1.5],[3.0,4.0]]}',
    '{"type":"Polygon","coordinates":[[[2.0,1.5],[3.0,4.0],[0.0,5.0],[2.0,1.5]]]}',
  ]);
  const yard = new JsonReader(64).read('{"type":"Polygon","coordinates":[[[0,0],[4,0],[4,4,120],[0,0]]]}');
  expect(relations(a, yard)).toEqual([1, 1, 0]);
});

test.each([
  ['POINT (-5 -5)', 'POINT (0 0)', 784_028.74],
  ['POINT (0 0)', 'POINT (0 90)', 10_001_965.73],
  ['POINT (179.5 0)', 'POINT (-179.5 0)', 111_319.49],
  ['POINT (0 0)', 'POINT (180 0)', 20_003_931.46],
  ['POINT (7 7)', 'POINT (7 7)', 0],
  ['POINT (0 0)', 'LINESTRING (1 -5, 1 5)', 111_319.49],
  [box(1, -5, 2, 5), 'LINESTRING (-3 0, 0 0)', 111_319.49],
  ['POINT (1 1)', FRAME, 0],
])('%s is from %s %d m', (a, b, distance) => {
  expect(metres(a, b)).toBeCloseTo(distance, 1);
});

test('distance is symmetric, and within 0.6% of that on a sphere, also for nearly opposite points', () => {
  const degrees = (max) => fc.integer({ min: -max * 1000, max: max * 1000 }).map((n) => n / 1000);
  const direction = ([x, y]) => [Math.cos(x) * Math.cos(y), Math.sin(x) * Math.cos(y), Math.sin(y)];
  const position = fc.tuple(degrees(180), degrees(90));
  const opposite = fc.tuple(degrees(1), degrees(89), degrees(1)).map(([x, y, dy]) => [
    [x, y],
    [180, dy - y],
  ]);
  fc.assert(
    fc.property(fc.oneof(fc.tuple(position, position), opposite), (positions) => {
      const [u, v] = positions.map((position) => direction(position.map((angle) => (angle * Math.PI) / 180)));
      const length = (sign) => Math.hypot(...u.map((part, axis) => part + sign * v[axis]));
      const onSphere = 6_371_009 * 2 * Math.atan2(length(-1), length(1));
      const [a, b] = positions.map((position) => `POINT (${position.join(' ')})`);
      expect(Math.abs(metres(a, b) - onSphere)).toBeLessThan(0.006 * onSphere + 0.01);
      expect(metres(a, b)).toBeCloseTo(metres(b, a), 2);
    }),
    { numRuns: 1000 },
  );
});

test.each([
  ['POINT (1 1)', 'POINT (1 1)', [1, 1, 0]],
  ['POINT (0.1 0.3)', 'LINESTRING (0 0, 1 3)', [1, 1, 0]],
  ['POINT (0 0)', 'LINESTRING (0 0, 1 3)', [0, 1, 0]],
  ['POINT (0 1)', FRAME, [0, 1, 0]],
  ['POINT (4 4)', FRAME, [0, 0, 0]],
  ['POINT (1 3)', NOTCHED, [1, 1, 0]],
  ['POINT (-179 0)', box(170, -5, -170, 5), [1, 1, 0]],
  ['POINT (0 0)', box(170, -5, -170, 5), [0, 0, 0]],
  ['POINT (100 0)', box(-180, -90, 180, 90), [1, 1, 0]],
  ['LINESTRING (0 0, 2 2)', 'LINESTRING (0 2, 2 0)', [0, 1, 0]],
  ['LINESTRING (0 0, 2 2)', 'LINESTRING (1 1, 3 3)', [0, 1, 1]],
  ['LINESTRING (0 0, 2 2)', 'LINESTRING (0 0, 1 1, 3 3)', [1, 1, 0]],
  ['LINESTRING (1 8, 8 8)', NOTCHED, [0, 1, 0]],
  ['LINESTRING (1 3, 8 3)', NOTCHED, [1, 1, 0]],
  [box(3, 3, 6, 9), NOTCHED, [0, 1, 0]],
  [box(1, 1, 8, 8), FRAME, [0, 1, 1]],
  [box(3, 3, 6, 6), FRAME, [0, 1, 0]],
  [FRAME, FRAME, [1, 1, 0]],
  [FRAME, 'POINT (1 1)', [0, 1, 0]],
])('%s and %s: within, intersects, overlaps = %j', (a, b, expected) => {
  expect(relations(a, b)).toEqual(expected);
});

test('boxes relate as their sides do, also when slanted', () => {
  const span = fc.tuple(fc.nat(4), fc.integer({ min: 1, max: 4 })).map(([from, size]) => ({ from, to: from + size }));
  const slanted = (x, y) =>
    box(x.from, y.from, x.to, y.to).replace(
      /(\d) (\d)/g,
      (_, x, y) => `${0.7 * x - 0.3 * y + 5.1} ${0.1 * x + 0.9 * y + 51.3}`,
    );
  fc.assert(
    fc.property(span, span, span, span, (ax, ay, bx, by) => {
      const both = (holds) => holds(ax, bx) && holds(ay, by);
      const within = both((a, b) => a.from >= b.from && a.to <= b.to);
      const around = both((a, b) => a.from <= b.from && a.to >= b.to);
      const touch = both((a, b) => a.from <= b.to && b.from <= a.to);
      const share = both((a, b) => a.from < b.to && b.from < a.to);
      expect(relations(slanted(ax, ay), slanted(bx, by))).toEqual([+within, +touch, +(share && !within && !around)]);
    }),
    { numRuns: 3000 },
  );
});

const zigzag = (vertices) => `LINESTRING (${Array.from({ length: vertices }, (_, i) => `${i / 1000} ${i % 2}`)})`;

test.each([
  ['POINT (0 91)', 'latitude from -90 to 90'],
  ['POINT (0 x)', 'latitude from -90 to 90'],
  ['POINT (0 0, 1 1)', 'Expected a Point'],
  ['MULTIPOINT (0 0, 1 1)', 'Expected a Point'],
  ['LINESTRING (0 0)', 'Expected a Point'],
  ['POLYGON ((0 0, 1 0, 1 1, 0 1))', 'must end where it starts'],
  ['POLYGON ((0 80, 120 80, -120 80, 0 80))', 'circle a pole'],
])('%s is refused', (shape, message) => {
  expect(() => relations('POINT (0 0)', shape)).toThrow(message);
});

test('the size of shapes is limited', () => {
  expect(relations('POINT (9 1)', zigzag(10_000))).toEqual([0, 0, 0]);
  expect(() => relations('POINT (0 0)', zigzag(10_001))).toThrow('10000 vertices');
  expect(() => relations(zigzag(1002), zigzag(1002))).toThrow('pairs of edges');
});
