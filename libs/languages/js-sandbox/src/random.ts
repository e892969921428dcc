const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));

/** After the seed's last character, this many more rounds spread it over all the bits. */
const CLOSING_ROUNDS = 6;

/** This is xoshiro128**. It starts from a hash of the seed, so that seeds that look alike give unrelated numbers. */
export function seededRandom(seed: string): () => number {
  let a = 0x6a09_e667 ^ seed.length;
  let b = 0xbb67_ae85 | 0;
  let c = 0x3c6e_f372;
  let d = 0xa54f_f53a | 0;
  // These are the multipliers and rotations of the 128-bit MurmurHash3. A round can be undone, so it loses nothing.
  for (let at = 0; at < seed.length + CLOSING_ROUNDS; at++) {
    a = (rotate(Math.imul(a ^ (at < seed.length ? seed.charCodeAt(at) : 0), 0x239b_961b), 15) + d) | 0;
    b = (rotate(Math.imul(b, 0xab0e_9789), 16) + a) | 0;
    c = (rotate(Math.imul(c, 0x38b3_4ae5), 17) + b) | 0;
    d = (rotate(Math.imul(d, 0xa1e3_8b93), 18) + c) | 0;
  }
  const nextWord = () => {
    const word = Math.imul(rotate(Math.imul(b, 5), 7), 9);
    const shifted = b << 9;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = rotate(d, 11);
    return word;
  };
  return () => ((nextWord() >>> 5) * 2 ** 26 + (nextWord() >>> 6)) / 2 ** 53;
}
