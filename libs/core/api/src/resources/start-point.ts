import { z } from 'zod';

const A_TIME = 'a time with its zone, such as 2030-01-31T08:00:00Z';

const Time = z.iso.datetime({ offset: true, error: `Expected ${A_TIME}` }).transform((time) => new Date(time));

export const StartPointInput = z.union([z.enum(['earliest', 'latest']), Time], {
  error: `Expected "earliest", "latest" or ${A_TIME}`,
});

/** Something is tried on the events that arrived between these. */
export const PastRange = z.object({
  from: z.union([z.literal('earliest'), Time], { error: `Expected "earliest" or ${A_TIME}` }),
  to: Time.optional().describe('Defaults to now.'),
});
