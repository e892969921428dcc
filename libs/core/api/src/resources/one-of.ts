import { z } from 'zod';

/** Objects that their first members tell apart. */
export const oneOf = <Shapes extends [z.ZodObject, ...z.ZodObject[]]>(...shapes: Shapes) =>
  z.union(shapes, {
    error: `Expected an object with one of ${shapes.map(({ shape }) => Object.keys(shape)[0]).join(', ')}`,
  });
