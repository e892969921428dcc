import { COLLECTION_FUNCTIONS } from './collections.js';
import { DATE_FUNCTIONS } from './dates.js';
import { GEO_FUNCTIONS } from './geo/index.js';
import { JSON_FUNCTIONS } from './json.js';
import { MATH_FUNCTIONS } from './math.js';
import { NULL_FUNCTIONS } from './nulls.js';
import type { ScalarFunction } from './scalar-function.js';
import { TEXT_FUNCTIONS } from './text.js';

/** These are listed by name, in lower case. */
export const SCALAR_FUNCTIONS: ReadonlyMap<string, ScalarFunction> = new Map(
  [NULL_FUNCTIONS, MATH_FUNCTIONS, TEXT_FUNCTIONS, DATE_FUNCTIONS, COLLECTION_FUNCTIONS, JSON_FUNCTIONS, GEO_FUNCTIONS]
    .flat()
    .map((scalar) => [scalar.name.toLowerCase(), scalar]),
);
