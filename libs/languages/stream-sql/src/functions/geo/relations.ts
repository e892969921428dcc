import { itemAt, lastOf } from '#core/base';
import { along, checkPairs, isSame, type Edge, type Position, type Shape } from './shape.js';

/** This is about 0.1 mm. Nearer than this is on the line, whatever rounding did. */
const TOLERANCE_DEGREES = 1e-9;
const DIMENSIONS = { Point: 0, LineString: 1, Polygon: 2 };

type Place = 'inside' | 'boundary' | 'outside';

export function intersects(a: Shape, b: Shape): boolean {
  const touches = (shape: Shape, other: Shape) =>
    shape.paths.some((path) => path.some((vertex) => placeOf(vertex, other) !== 'outside'));
  const crosses = (edge: Edge) => b.edges.some((other) => crossing(edge, other) !== undefined);
  return touches(a, b) || touches(b, a) || a.edges.some(crosses);
}

/** It follows OGC's rule that nothing of `a` lies outside `b`, and not all of it on the boundary. */
export function isWithin(a: Shape, b: Shape): boolean {
  if (DIMENSIONS[a.type] > DIMENSIONS[b.type]) return false;
  const places = placesOf(a, b);
  if (places.has('outside')) return false;
  if (a.type !== 'Polygon') return places.has('inside');
  // An outline inside `b` may still surround a hole, or be one.
  return !placesOf(b, a).has('inside') && placeOf(interiorPosition(a), b) === 'inside';
}

/** Two lines share a stretch, or two polygons an area, and neither contains the other. */
export function overlaps(a: Shape, b: Shape): boolean {
  if (a.type !== b.type || isWithin(a, b) || isWithin(b, a)) return false;
  return placesOf(a, b).has('inside') || placesOf(b, a).has('inside');
}

/** Tells where on the edge, from 0 to 1, the position is nearest. A degree east counts `stretch` degrees north. */
export function nearestShare([from, to]: Edge, position: Position, stretch = 1): number {
  const dx = (to[0] - from[0]) * stretch;
  const dy = to[1] - from[1];
  const share = ((position[0] - from[0]) * stretch * dx + (position[1] - from[1]) * dy) / (dx * dx + dy * dy);
  return share > 0 ? Math.min(share, 1) : 0;
}

function isOn(edge: Edge, position: Position): boolean {
  const nearest = along(edge, nearestShare(edge, position));
  return (nearest[0] - position[0]) ** 2 + (nearest[1] - position[1]) ** 2 <= TOLERANCE_DEGREES ** 2;
}

/** Gives twice the area of the triangle, positive if the position lies to the left. */
const side = ([from, to]: Edge, position: Position) =>
  (to[0] - from[0]) * (position[1] - from[1]) - (to[1] - from[1]) * (position[0] - from[0]);

/** Tells how far along `edge` the other passes from one side of it to the other. */
function crossing(edge: Edge, other: Edge): number | undefined {
  const from = side(other, edge[0]);
  const to = side(other, edge[1]);
  if (from * to >= 0 || side(edge, other[0]) * side(edge, other[1]) >= 0) return undefined;
  // For edges on one line the signs are only rounding.
  return isOn(other, along(edge, from / (from - to))) ? from / (from - to) : undefined;
}

function longitudesAt(latitude: number, { edges }: Shape): number[] {
  return edges
    .filter(([from, to]) => from[1] > latitude !== to[1] > latitude)
    .map((edge) => along(edge, (latitude - edge[0][1]) / (edge[1][1] - edge[0][1]))[0]);
}

function placeOf(position: Position, shape: Shape): Place {
  const isOnEdge = shape.edges.some((edge) => isOn(edge, position));
  if (shape.type === 'Polygon') {
    if (isOnEdge) return 'boundary';
    return longitudesAt(position[1], shape).filter((x) => x > position[0]).length % 2 ? 'inside' : 'outside';
  }
  if (!isOnEdge) return 'outside';
  const start = itemAt(shape.edges, 0)[0];
  const end = lastOf(shape.edges)[1];
  return !isSame(start, end) && (isSame(position, start) || isSame(position, end)) ? 'boundary' : 'inside';
}

/** Cuts the edges of `a` wherever they meet those of `b`. Each piece then lies in one place, which its middle tells. */
function placesOf(a: Shape, b: Shape): Set<Place> {
  const middles: Position[] = [];
  for (const edge of a.edges) {
    if (isSame(...edge)) continue;
    const cuts = new Set([0, 1]);
    for (const other of b.edges) {
      cuts.add(crossing(edge, other) ?? 0);
      for (const end of other) if (isOn(edge, end)) cuts.add(nearestShare(edge, end));
    }
    const shares = [...cuts].sort((first, second) => first - second);
    for (let to = 1; to < shares.length; to++)
      middles.push(along(edge, (itemAt(shares, to - 1) + itemAt(shares, to)) / 2));
    checkPairs(middles.length, b);
  }
  return new Set((middles.length > 0 ? middles : itemAt(a.edges, 0)).map((middle) => placeOf(middle, b)));
}

/** Looks along the middle of the widest band of latitude that holds no vertex. */
function interiorPosition(polygon: Shape): Position {
  const latitudes = polygon.edges.map(([from]) => from[1]).sort((a, b) => a - b);
  const widths = latitudes.slice(1).map((north, index) => north - itemAt(latitudes, index));
  const width = Math.max(...widths);
  const latitude = itemAt(latitudes, widths.indexOf(width)) + width / 2;
  const [west = NaN, east = NaN] = longitudesAt(latitude, polygon).sort((a, b) => a - b);
  return [(west + east) / 2, latitude];
}
