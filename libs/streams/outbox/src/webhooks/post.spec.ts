import { expect, test } from 'vitest';
import { blamesItems } from './post.js';

test('only an answer of 4xx that is not about the key, the address or the moment blames the rows', () =>
  expect([307, 400, 401, 403, 404, 408, 410, 413, 422, 429, 500, 503].filter(blamesItems)).toEqual([
    400, 410, 413, 422,
  ]));
