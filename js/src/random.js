// Reproduces NumPy's `default_rng(seed).random()`, so that a seed gives the same text as in Python.
// NumPy's SeedSequence spreads the seed over 256 bits, which start a PCG64 (O'Neill 2014).

// SeedSequence's constants, under NumPy's names.
const INIT_A = 0x43b0d7e5;
const MULT_A = 0x931e8875;
const INIT_B = 0x8b51f9dd;
const MULT_B = 0x58f38ded;
const MIX_MULT_L = 0xca01f9dd;
const MIX_MULT_R = 0x4973f715;

const PCG_MULTIPLIER = 0x2360ed051fc65da44385df649fccf645n;

/** @param {number} value */
function xorShift(value) {
  return (value ^ (value >>> 16)) >>> 0;
}

/**
 * Return a hash function on 32-bit words, whose constant changes with every call.
 * @param {number} constant
 * @param {number} multiplier
 */
function createHash(constant, multiplier) {
  return (/** @type {number} */ value) => {
    const masked = value ^ constant;
    constant = Math.imul(constant, multiplier);
    return xorShift(Math.imul(masked, constant));
  };
}

/**
 * Return the eight 32-bit words that a SeedSequence makes of a seed.
 * @param {number} seed
 */
function seedWords(seed) {
  const hashIn = createHash(INIT_A, MULT_A);
  const pool = [seed % 2 ** 32, Math.floor(seed / 2 ** 32), 0, 0].map(hashIn);
  for (const from of pool.keys()) {
    for (const to of pool.keys()) {
      if (from === to) continue;
      const hashed = hashIn(pool[from]);
      pool[to] = xorShift(Math.imul(MIX_MULT_L, pool[to]) - Math.imul(MIX_MULT_R, hashed));
    }
  }
  const hashOut = createHash(INIT_B, MULT_B);
  return [...pool, ...pool].map((word) => BigInt(hashOut(word)));
}

/**
 * Join four words into 128 bits: two little-endian halves, high half first.
 * @param {bigint[]} words
 */
function joinWords([a, b, c, d]) {
  return (b << 96n) | (a << 64n) | (d << 32n) | c;
}

/**
 * Return a function like `Math.random`, whose numbers follow from the seed.
 * @param {number} seed
 */
export function seededRandom(seed) {
  const words = seedWords(seed);
  const start = joinWords(words.slice(0, 4));
  const increment = 2n * joinWords(words.slice(4)) + 1n;
  let state = (increment + start) * PCG_MULTIPLIER + increment;
  return () => {
    state = BigInt.asUintN(128, state * PCG_MULTIPLIER + increment);
    const folded = BigInt.asUintN(64, (state >> 64n) ^ state);
    const rotation = state >> 122n;
    const rotated = BigInt.asUintN(64, (folded >> rotation) | (folded << (64n - rotation)));
    return Number(rotated >> 11n) / 2 ** 53; // A double holds 53 bits.
  };
}
