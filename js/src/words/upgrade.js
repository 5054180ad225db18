// Lets a words export of version 0.2.0 load, and answer as it did then.

const NEVER = { pattern: "(?!)" };
const NO_WORDS = { words: [], weights: [] };

/** @param {string[] | undefined} words */
function anyOf(words) {
  return words && { pattern: `(?<![a-z])(?:${words.join("|")})(?![a-z])` };
}

/**
 * Return such an export's metadata with the keys that later ones have. schema.js describes them.
 * @param {Record<string, any>} json
 */
export function upgradeWordsMetadata(json) {
  return {
    ...json,
    description: { separator: json.bounds === "segmented" ? " " : "" },
    model: { ...json.model, PAIRED_MARKS: "" },
    splitting: { ...json.splitting, SEPARATOR: "" },
    casing: { ...json.casing, LATE_SHIFT: NEVER },
    suggestions: { ...json.suggestions, NEVER_CORRECTED: NEVER, MIN_FORM_PROB: 0 },
    personal: {
      ...json.personal,
      RECENT_SHARE: 0,
      RECENT_WORDS: 0,
      RECENT_OFFSET: 1,
      SENTENCE_WORD_SHARE: 0,
      TOKENS_PER_NEW_WORD: 0,
      MIN_NOVELTY: 1,
      RESCALING_PRIOR: Infinity,
    },
    announcements: {
      PASSWORD: anyOf(json.secrets?.PASSWORDS),
      SPELT_ADDRESS: { pattern: " at .+ dot " },
      CODE_WORD: anyOf(json.secrets?.CODES),
      CODE_SHAPE: { pattern: String.raw`\d|\p{Lu}{4}` },
      CLOSED: { pattern: String.raw`[.!。！]\s*$` },
      LIST_ITEM: { pattern: String.raw`[-*•]\s` },
    },
    open: {
      listed: NO_WORDS,
      stems: NO_WORDS,
      endings: NO_WORDS,
      weights: { listed: 0, forms: 0, spelling: 0 },
      forms: { MIN_STEM_LENGTH: 1, CONTEXT_LETTERS: 0, BACKOFF_PER_ENDING: 0 },
      spelling: {
        SAMPLED_WORDS: 1,
        CONTEXT_LETTERS: 0,
        SMOOTHING: 0,
        UNSEEN_LETTER_PROB: 0,
        MAX_LETTERS: 0,
        POWER: 1,
      },
    },
  };
}
