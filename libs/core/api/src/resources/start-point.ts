import { z } from 'zod';

export const StartPointInput = z.union(
  [z.enum(['earliest', 'latest']), z.iso.datetime({ offset: true }).transform((time) => new Date(time))],
  { error: 'Expected "earliest", "latest" or a time with its zone, such as 2030-01-31T08:00:00Z' },
);
