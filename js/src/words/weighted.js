// Searches sorted words by prefix, and probabilities for the highest.

/**
 * Return the start and the stop of the strings that begin with `prefix`, in a sorted list.
 * @param {string[]} words
 * @param {string} prefix
 */
export function startingWith(words, prefix) {
  return [prefix, `${prefix}\uffff`].map((bound) => {
    let low = 0;
    let high = words.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (words[middle] < bound) low = middle + 1;
      else high = middle;
    }
    return low;
  });
}

/**
 * Return the indices of the `count` highest `probs`, best first and with a tie going to the lower
 * id. This avoids sorting a whole vocabulary.
 * @param {ArrayLike<number>} probs
 * @param {number} count
 * @param {(index: number) => number} [idAt]
 */
export function likeliest(probs, count, idAt = (index) => index) {
  /** @type {(a: number, b: number) => boolean} */
  const beats = (a, b) => probs[a] > probs[b] || (probs[a] === probs[b] && idAt(a) < idAt(b));
  /** @type {number[]} */
  const best = [];
  for (let index = 0; index < probs.length; index++) {
    if (best.length === count && !beats(index, best[count - 1])) continue;
    const position = best.findIndex((other) => beats(index, other));
    best.splice(position < 0 ? best.length : position, 0, index);
    best.length = Math.min(best.length, count);
  }
  return best;
}
