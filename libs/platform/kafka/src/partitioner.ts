const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

/** kafkajs's own works on big integers, and is slower than all else that happens to an event. */
function murmur2(bytes: Buffer, start: number, end: number): number {
  let hash = SEED ^ (end - start);
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (at < end) hash = Math.imul(hash ^ bytes.readUIntLE(at, end - at), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return hash ^ (hash >>> 15);
}

/**
 * Kafka's standard partitioner, so that other clients find a key where we put it.
 * Records with no key go by `turn`, and those of one turn stay together, which keeps their order.
 */
export const partitionForKey = (key: Buffer | null, partitions: number, turn = 0): number =>
  key ? partitionForKeyAt(key, 0, key.length, partitions) : turn % partitions;

export const partitionForKeyAt = (bytes: Buffer, start: number, end: number, partitions: number): number =>
  (murmur2(bytes, start, end) & 0x7fff_ffff) % partitions;
