import { itemAt } from '#core/base';
import { intersects, nearestShare } from './relations.js';
import { along, type Edge, type Position, type Shape } from './shape.js';

const { abs, atan, atan2, cos, hypot, PI, sin, sqrt, tan } = Math;
const RADIANS = PI / 180;

// These describe the WGS 84 ellipsoid.
const EQUATORIAL_METRES = 6_378_137;
const FLATTENING = 1 / 298.257223563;
const POLAR_METRES = EQUATORIAL_METRES * (1 - FLATTENING);
const MERIDIAN_RADIUS_METRES = 6_367_449.146;
const ITERATIONS_MAX = 200;

export function distanceMetres(a: Shape, b: Shape): number {
  if (a.type === 'Point' && b.type === 'Point') return geodesicMetres(itemAt(a.edges, 0)[0], itemAt(b.edges, 0)[0]);
  if (intersects(a, b)) return 0;
  return Math.min(geodesicMetres(...shortestLink(a, b)), geodesicMetres(...shortestLink(b, a)));
}

/** Gives the shortest link from a vertex of `a` to an edge of `b`, on a map that is true to scale at that vertex. */
function shortestLink(a: Shape, b: Shape): Edge {
  let link = itemAt(a.edges, 0);
  let least = Infinity;
  for (const vertex of a.paths.flat()) {
    const stretch = cos(vertex[1] * RADIANS);
    for (const edge of b.edges) {
      const nearest = along(edge, nearestShare(edge, vertex, stretch));
      const length = haversine(vertex, nearest);
      if (length < least) [link, least] = [[vertex, nearest], length];
    }
  }
  return link;
}

/** Grows from 0 to 1 with the distance on a sphere. */
const haversine = (a: Position, b: Position) =>
  sin(((b[1] - a[1]) * RADIANS) / 2) ** 2 +
  cos(a[1] * RADIANS) * cos(b[1] * RADIANS) * sin(((b[0] - a[0]) * RADIANS) / 2) ** 2;

/** This is Vincenty's inverse formula, in its usual letters. */
function geodesicMetres(from: Position, to: Position): number {
  const reduced = (latitude: number) => atan((1 - FLATTENING) * tan(latitude * RADIANS));
  const u1 = reduced(from[1]);
  const u2 = reduced(to[1]);
  const sinU1 = sin(u1);
  const cosU1 = cos(u1);
  const sinU2 = sin(u2);
  const cosU2 = cos(u2);
  const span = (to[0] - from[0]) * RADIANS;
  for (let iteration = 0, lambda = span; iteration < ITERATIONS_MAX; iteration++) {
    const sinSigma = hypot(cosU2 * sin(lambda), cosU1 * sinU2 - sinU1 * cosU2 * cos(lambda));
    const cosSigma = sinU1 * sinU2 + cosU1 * cosU2 * cos(lambda);
    const sigma = atan2(sinSigma, cosSigma);
    const sinAlpha = sinSigma && (cosU1 * cosU2 * sin(lambda)) / sinSigma;
    const cosSqAlpha = 1 - sinAlpha ** 2;
    const cos2SigmaM = cosSqAlpha && cosSigma - (2 * sinU1 * sinU2) / cosSqAlpha;
    const cos4SigmaM = 2 * cos2SigmaM ** 2 - 1;
    const c = (FLATTENING / 16) * cosSqAlpha * (4 + FLATTENING * (4 - 3 * cosSqAlpha));
    const previous = lambda;
    lambda = span + (1 - c) * FLATTENING * sinAlpha * (sigma + c * sinSigma * (cos2SigmaM + c * cosSigma * cos4SigmaM));
    if (abs(lambda - previous) > 1e-12) continue;
    const uSq = cosSqAlpha * ((EQUATORIAL_METRES / POLAR_METRES) ** 2 - 1);
    const a = 1 + (uSq / 16384) * (4096 + uSq * (uSq * (320 - 175 * uSq) - 768));
    const b = (uSq / 1024) * (256 + uSq * (uSq * (74 - 47 * uSq) - 128));
    const third = (b / 6) * cos2SigmaM * (4 * sinSigma ** 2 - 3) * (4 * cos2SigmaM ** 2 - 3);
    return POLAR_METRES * a * (sigma - b * sinSigma * (cos2SigmaM + (b / 4) * (cosSigma * cos4SigmaM - third)));
  }
  // It does not converge for nearly opposite points. There a sphere is right to 0.2%.
  return 2 * MERIDIAN_RADIUS_METRES * Math.asin(sqrt(Math.min(haversine(from, to), 1)));
}
