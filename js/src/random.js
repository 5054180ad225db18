// The numbers of NumPy's `default_rng(seed).random()`, so that a seed gives the text that it gives
// in Python: a seed sequence's mixing, then PCG64.

const MULTIPLIER = 0x2360ed051fc65da44385df649fccf645n;
const folded = (/** @type {number} */ value) => (value ^ (value >>> 16)) >>> 0;

/** @type {(constant: number, multiplier: number) => (value: number) => number} */
const hasher = (constant, multiplier) => (value) =>
  folded(Math.imul(value ^ constant, (constant = Math.imul(constant, multiplier))));

/** @param {number} seed */
function seedWords(seed) {
  const [hash, draw] = [hasher(0x43b0d7e5, 0x931e8875), hasher(0x8b51f9dd, 0x58f38ded)];
  const pool = [seed % 2 ** 32, Math.floor(seed / 2 ** 32), 0, 0].map(hash);
  for (const from of pool.keys()) {
    for (const to of pool.keys()) {
      if (from === to) continue;
      pool[to] = folded(Math.imul(0xca01f9dd, pool[to]) - Math.imul(0x4973f715, hash(pool[from])));
    }
  }
  return [...pool, ...pool].map((own) => BigInt(draw(own)));
}

/** @param {number} seed */
export function seeded(seed) {
  const words = seedWords(seed);
  const [start, stream] = [0, 4].map(
    (at) => (words[at + 1] << 96n) | (words[at] << 64n) | (words[at + 3] << 32n) | words[at + 2],
  );
  const increment = 2n * stream + 1n;
  let state = (increment + start) * MULTIPLIER + increment;
  return () => {
    state = BigInt.asUintN(128, state * MULTIPLIER + increment);
    const [bits, turn] = [BigInt.asUintN(64, (state >> 64n) ^ state), state >> 122n];
    return Number(BigInt.asUintN(64, (bits >> turn) | (bits << (64n - turn))) >> 11n) / 2 ** 53;
  };
}
