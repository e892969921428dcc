const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

/** kafkajs's own works on big integers, and is slower than all else that happens to an event. */
function murmur2(key: Buffer): number {
  const tail = key.length % 4;
  let hash = SEED ^ key.length;
  for (let at = 0; at < key.length - tail; at += 4) {
    const word = Math.imul(key.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (tail > 0) hash = Math.imul(hash ^ key.readUIntLE(key.length - tail, tail), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return hash ^ (hash >>> 15);
}

/**
 * Kafka's standard partitioner, so that other clients find a key where we put it.
 * Records with no key go by `turn`, and those of one turn stay together, which keeps their order.
 */
export const partitionForKey = (key: Buffer | null, partitions: number, turn = 0): number =>
  (key ? murmur2(key) & 0x7fff_ffff : turn) % partitions;
