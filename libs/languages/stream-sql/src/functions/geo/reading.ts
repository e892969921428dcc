import { expected, parseNumber } from '../../values/convert.js';
import { DataError } from '../../values/data-error.js';
import { fieldOf, isRecord } from '../../values/record.js';
import { doubleOf, isArray, isNumeric, type SqlRecord, type Value } from '../../values/value.js';
import { shapeOf, VERTICES_MAX, type Position, type Shape } from './shape.js';

const TYPES = ['Point', 'LineString', 'Polygon'] as const;
const VERTICES_MIN = { Point: 1, LineString: 2, Polygon: 4 };
const WKT = /^(\w+)\s*(?:(?:Z|M|ZM)\s*)?\((.*)\)$/is;

/** A fence from reference data is the same record for every event. */
const polygons = new WeakMap<SqlRecord, Shape>();

const typeNamed = (name: Value | undefined) =>
  typeof name === 'string' ? TYPES.find((type) => type.toLowerCase() === name.toLowerCase()) : undefined;

/** Reads a GeoJSON record or WKT text. */
export function toShape(value: Value): Shape {
  const shape = isRecord(value) ? fromGeoJson(value) : typeof value === 'string' ? fromWkt(value) : undefined;
  if (!shape) throw expected('a Point, LineString or Polygon, as a GeoJSON record or WKT text', value);
  return shape;
}

function fromGeoJson(record: SqlRecord): Shape | undefined {
  const type = typeNamed(fieldOf(record, 'type'));
  const coordinates = fieldOf(record, 'coordinates') ?? null;
  if (type !== 'Polygon') return type && checked(type, [type === 'Point' ? [coordinates] : coordinates]);
  const polygon = polygons.get(record) ?? checked(type, coordinates);
  if (polygon) polygons.set(record, polygon);
  return polygon;
}

function fromWkt(text: string): Shape | undefined {
  const [, name, body = ''] = WKT.exec(text.trim()) ?? [];
  const type = typeNamed(name);
  const paths = type === 'Polygon' ? /^\((.*)\)$/s.exec(body.trim())?.[1]?.split(/\)\s*,\s*\(/) : [body];
  const numbersOf = (position: string) =>
    position
      .trim()
      .split(/\s+/)
      .map((number) => parseNumber(number) ?? null);
  return type && checked(type, paths?.map((path) => path.split(',').map(numbersOf)) ?? null);
}

function checked(type: Shape['type'], paths: Value): Shape | undefined {
  if (!isArray(paths) || paths.length === 0 || !paths.every(isArray)) return undefined;
  const vertices = paths.reduce((count, path) => count + path.length, 0);
  if (paths.some((path) => path.length < VERTICES_MIN[type]) || (type === 'Point' && vertices > 1)) return undefined;
  if (vertices > VERTICES_MAX) throw new DataError(`A shape has more than the limit of ${VERTICES_MAX} vertices.`);
  const positions = paths.map((path) => path.map(toPosition));
  return shapeOf(type, positions);
}

function toPosition(value: Value): Position {
  const [x = NaN, y = NaN] = isArray(value) && value.every(isNumeric) ? value.map(doubleOf) : [];
  if (Math.abs(x) <= 180 && Math.abs(y) <= 90) return [x, y];
  throw expected('a longitude from -180 to 180 and a latitude from -90 to 90', value);
}
