import { itemAt, lastOf } from '#core/base';
import { DataError } from '../../values/data-error.js';

export type Position = readonly [longitude: number, latitude: number];
export type Edge = readonly [from: Position, to: Position];

/** Edges are straight in longitude and latitude. Past the date line, longitudes run on beyond 180. */
export interface Shape {
  readonly type: 'Point' | 'LineString' | 'Polygon';
  /** Only a polygon with holes has more than one. */
  readonly paths: readonly (readonly Position[])[];
  /** A point is one edge of no length. */
  readonly edges: readonly Edge[];
  /** This is the longitude halfway between its ends. */
  readonly middle: number;
}

export const VERTICES_MAX = 10_000;
const PAIRS_MAX = 1_000_000;

export const isSame = (a: Position, b: Position): boolean => a[0] === b[0] && a[1] === b[1];
export const along = ([from, to]: Edge, share: number): Position => [
  from[0] + (to[0] - from[0]) * share,
  from[1] + (to[1] - from[1]) * share,
];

/** Every position of one shape may have to be tried against every edge of the other. */
export function checkPairs(positions: number, { edges }: Shape): void {
  if (positions * edges.length > PAIRS_MAX)
    throw new DataError(`Comparing these shapes would take more than the limit of ${PAIRS_MAX} pairs of edges.`);
}

export function shapeOf(type: Shape['type'], written: Shape['paths']): Shape {
  const [outline, ...holes] = written.map(theShortWay) as [Position[], ...Position[][]];
  const middle = middleOf(outline);
  const paths = [outline, ...holes.map((hole) => shifted(hole, wholeTurns(middle - middleOf(hole))))];
  if (type === 'Polygon' && !paths.every((ring) => isSame(itemAt(ring, 0), lastOf(ring))))
    throw new DataError("A polygon's ring must end where it starts, and may not circle a pole.");
  return withEdges(type, paths, middle);
}

/** Moves `b` by whole turns of the globe, to where it is nearest to `a`. */
export function besideEachOther(a: Shape, b: Shape): [Shape, Shape] {
  checkPairs(a.edges.length, b);
  const degrees = wholeTurns(a.middle - b.middle);
  if (degrees === 0) return [a, b];
  const paths = b.paths.map((path) => shifted(path, degrees));
  return [a, withEdges(b.type, paths, b.middle + degrees)];
}

const wholeTurns = (degrees: number) => (Math.abs(degrees) > 180 ? 360 * Math.round(degrees / 360) : 0);
const shifted = (path: readonly Position[], degrees: number) => path.map(([x, y]): Position => [x + degrees, y]);

function withEdges(type: Shape['type'], paths: Shape['paths'], middle: number): Shape {
  const edges: Edge[] = [];
  for (const path of paths)
    for (let to = type === 'Point' ? 0 : 1; to < path.length; to++)
      edges.push([path[to - 1] ?? itemAt(path, 0), itemAt(path, to)]);
  return { type, paths, edges, middle };
}

function middleOf(path: readonly Position[]): number {
  const longitudes = path.map(([longitude]) => longitude);
  return (Math.min(...longitudes) + Math.max(...longitudes)) / 2;
}

function theShortWay(path: readonly Position[]): Position[] {
  let degrees = 0;
  return path.map(([longitude, latitude], index) => {
    const step = longitude - (path[index - 1]?.[0] ?? longitude);
    // An edge from -180 to 180 is meant to span the map.
    if (Math.abs(step) < 360) degrees -= wholeTurns(step);
    return [longitude + degrees, latitude];
  });
}
