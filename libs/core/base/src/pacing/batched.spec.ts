import { expect, test } from 'vitest';
import { batched } from './batched.js';

test('calls that wait share the next batch, a repeated key takes a later one, and a failure ends only its own', async () => {
  const batches = [];
  const call = batched(
    (item) => item[0],
    async (items) => {
      if (batches.push(items) === 1) throw new Error('away');
      return items.map((item) => item.toUpperCase());
    },
  );
  const results = await Promise.allSettled(['a1', 'b1', 'c1', 'b2', 'd1'].map(call));
  expect(results.map(({ value, reason }) => value ?? reason.message)).toEqual(['away', 'B1', 'C1', 'B2', 'D1']);
  expect(batches).toEqual([['a1'], ['b1', 'c1', 'd1'], ['b2']]);
});
