import fc from 'fast-check';
import kafkajs from 'kafkajs';
import { expect, test } from 'vitest';
import { partitionForKey } from './partitioner.js';

test('a key goes where kafkajs puts it', () => {
  const theirs = kafkajs.Partitioners.DefaultPartitioner();
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 70 }), fc.integer({ min: 1, max: 1024 }), (bytes, partitions) => {
      const key = Buffer.from(bytes);
      const partitionMetadata = Array.from({ length: partitions }, (_, partitionId) => ({ partitionId, leader: 1 }));
      expect(partitionForKey(key, partitions)).toBe(theirs({ topic: 't', partitionMetadata, message: { key } }));
    }),
    { numRuns: 1000 },
  );
});
