import { itemAt } from '#core/base';
import { expected, toDouble } from '../../values/convert.js';
import { float, type Present, type Value } from '../../values/value.js';
import { scalar } from '../arguments.js';
import { distanceMetres } from './distance.js';
import { toShape } from './reading.js';
import { intersects, isWithin, overlaps } from './relations.js';
import { besideEachOther, type Position, type Shape } from './shape.js';

const coordinatesOf = (position: Position) => position.map(float);

function geoJson(type: Shape['type'], coordinates: Value): Value {
  const record = new Map<string, Value>().set('type', type).set('coordinates', coordinates);
  // Refuses now what no other function could use later.
  toShape(record);
  return record;
}

function pathThrough(points: readonly Present[]): Value {
  return points.map((point) => {
    const { type, paths } = toShape(point);
    if (type !== 'Point') throw expected('a point', point);
    return coordinatesOf(itemAt(itemAt(paths, 0), 0));
  });
}

const ofShapes = (name: string, call: (a: Shape, b: Shape) => Value) =>
  scalar(name, 2, ([a, b]) => call(...besideEachOther(toShape(a), toShape(b))));

export const GEO_FUNCTIONS = [
  scalar('CreatePoint', 2, ([lat, lon]) => geoJson('Point', coordinatesOf([toDouble(lon), toDouble(lat)]))),
  scalar('CreateLineString', [2, Infinity], (points: Present[]) => geoJson('LineString', pathThrough(points))),
  scalar('CreatePolygon', [4, Infinity], (points: Present[]) => geoJson('Polygon', [pathThrough(points)])),
  ofShapes('ST_DISTANCE', (a, b) => float(distanceMetres(a, b))),
  ofShapes('ST_WITHIN', (a, b) => +isWithin(a, b)),
  ofShapes('ST_INTERSECTS', (a, b) => +intersects(a, b)),
  ofShapes('ST_OVERLAPS', (a, b) => +overlaps(a, b)),
];
