"""Exports a words model with its n-gram mixed in, and the rules that JavaScript needs for it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from seqling.exporting.portable import (
    exported_pattern,
    exported_translation,
    javascript_pattern,
    prose_rules,
)
from seqling.ids import RESERVED, Doubles, Floats
from seqling.jobs.base.language.export import LanguageExporter, StateInput, latest_tokens
from seqling.jobs.words.generation import MAX_GENERATED_TOKENS, PAIRED_MARKS
from seqling.jobs.words.keyboard import phonetic, suggester, typos, unknown_words, word_list
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.open_vocabulary import forms, spelling
from seqling.jobs.words.open_vocabulary.weighted import WeightedWords
from seqling.jobs.words.personal import counts, layer
from seqling.jobs.words.privacy import announcements, secrets
from seqling.jobs.words.privacy.counts import prune_rare_bigrams
from seqling.jobs.words.runtime import MAX_CACHED_CONTEXTS, WordsRuntime
from seqling.jobs.words.tokenize import casing, format1, tokenizer
from seqling.modelfile.contents import arrays_under
from seqling.runtime.graph import Graph
from seqling.runtime.ngram import ngram_distribution
from seqling.text import prose
from seqling.text.ngram import NGram
from seqling.text.vocabulary import symbols_by_id

_MIN_PROB = 1e-37  # Keeps a logarithm finite in float32.
# The Unicode blocks Hangul Jamo and Hangul Compatibility Jamo.
_KOREAN_LETTERS = [*map(chr, range(0x1100, 0x1200)), *map(chr, range(0x3131, 0x318F))]


class WordsExporter(LanguageExporter[WordsRuntime]):
    """Builds and checks the export of a words model."""

    @cached_property
    def _suggester(self) -> suggester.Suggester:
        return Keyboard(self.runtime).suggester(self.runtime.block_list(None))

    def states(self) -> dict[str, StateInput]:
        """Return the network's state inputs and, for an n-gram, one for the latest tokens."""
        states = super().states()
        if self.runtime.ngram is not None:
            states["history"] = StateInput(type="int64", width=self.runtime.ngram.order - 1)
        return states

    def add_interpolation(self, g: Graph, tokens: str, log_probs: str) -> str:
        """Add the nodes that mix the n-gram and the open vocabulary with the network."""
        ngram, open_vocabulary = self.runtime.ngram, self.runtime.open_vocabulary
        if ngram is None and open_vocabulary.model_weight == 1:
            return log_probs
        probs = g.op("Exp", log_probs)
        if ngram is not None:
            width = ngram.order - 1
            history = latest_tokens(g, "history", tokens, width, (width, width))
            if g.int8:  # Such an export is meant to be small.
                ngram = NGram(prune_rare_bigrams(arrays_under(self.contents.tables, "ngram")))
            weight = float(self.runtime.text.ngram_weight)
            from_ngram = g.op("Mul", ngram_distribution(g, ngram, history), weight)
            probs = g.op("Add", from_ngram, g.op("Mul", probs, 1 - weight))
        if open_vocabulary.model_weight < 1:
            added = np.maximum(open_vocabulary.added_probs, _MIN_PROB).astype(np.float32)
            probs = g.op("Add", g.op("Mul", probs, open_vocabulary.model_weight), added)
        return g.op("Log", probs)

    def interpolate(self, log_probs: Floats, context: Sequence[int]) -> Floats:
        """Return the network's log-probabilities with the n-gram, if any, mixed in."""
        return np.log(self.runtime.interpolate(log_probs, tuple(context))).astype(np.float32)

    def public_metadata(self) -> Mapping[str, object]:
        """Return what any program needs to turn text into ids, and ids into suggestions."""
        text = self.runtime.text
        sentence_end = javascript_pattern(prose.LAST_END[text.wrapped].pattern)
        return {
            "lowercase": text.lowercase,
            "either_case": not text.lowercase,
            "bounds": text.bounds,
            "is_turkic": text.is_turkic,
            "cased": text.cased,
            "spellings": symbols_by_id(self.runtime.spellings),
            "suggestable": sorted(self._suggester.suggestable_ids.tolist()),
            "token_pattern": javascript_pattern(format1.TOKEN.pattern),
            # This matches the last sentence end, which is the one with no other after it.
            "sentence_start_pattern": rf"(?:{sentence_end})(?![\s\S]*?(?:{sentence_end}))",
            **super().public_metadata(),
        }

    def javascript_metadata(self) -> Mapping[str, object]:
        """Return the rules and tables with which JavaScript gives the suggestions of Python."""
        blocked = self.runtime.block_list(None)
        spellings_by_id = enumerate(self.runtime.spellings, RESERVED)
        # Many words have the same unigram probability, so each value is written only once.
        distinct_probs, indices = np.unique(self._suggester.unigram_probs, return_inverse=True)
        return {
            **super().javascript_metadata(),
            "version": 2,  # Version 1 has other rules for passwords.
            **_tokenizing_rules(self.runtime.text.separator),
            "open": self._open_vocabulary(),
            **_keyboard_rules(),
            "wrapped": self.runtime.text.wrapped,
            "usual": {"levels": distinct_probs.tolist(), "places": indices.tolist()},
            "blocked": [token for token, word in spellings_by_id if word in blocked],
            "pressed": {letter: casing.korean_keys(letter) for letter in _KOREAN_LETTERS},
        }

    def _open_vocabulary(self) -> dict[str, object]:
        open_vocabulary = self.runtime.open_vocabulary
        weights = open_vocabulary.weights
        return {
            "listed": _as_json(WeightedWords.from_tables(self.contents.tables, "listed")),
            "stems": _as_json(open_vocabulary.forms.stems),
            "endings": _as_json(open_vocabulary.forms.endings),
            "weights": {
                "listed": weights.listed,
                "forms": weights.forms,
                "spelling": weights.spelling,
            },
            "forms": {
                "MIN_STEM_LENGTH": forms.MIN_STEM_LENGTH,
                "CONTEXT_LETTERS": forms.CONTEXT_LETTERS,
                "BACKOFF_PER_ENDING": forms.BACKOFF_PER_ENDING,
            },
            "spelling": {
                "SAMPLED_WORDS": spelling.SAMPLED_WORDS,
                "CONTEXT_LETTERS": spelling.CONTEXT_LETTERS,
                "SMOOTHING": spelling.SMOOTHING,
                "UNSEEN_LETTER_PROB": spelling.UNSEEN_LETTER_PROB,
                "MAX_LETTERS": spelling.MAX_LETTERS,
                "POWER": spelling.POWER,
            },
        }

    def not_carried(self) -> list[str]:
        """Return a sentence for each way in which the export will differ from the model."""
        text = self.runtime.text
        is_format1 = text.bounds == "patterns"
        if is_format1 and any(map(text.tokenizer.is_unspaced, self.runtime.spellings)):
            return [
                "This model is from version 0.1.0. Python splits its Chinese text with rjieba,"
                " but JavaScript uses ICU, so their words may differ."
            ]
        return []


def _as_json(weighted: WeightedWords) -> dict[str, object]:
    return {"words": weighted.words, "weights": _shortest(weighted.weights)}


def _shortest(values: Doubles) -> list[float]:
    """Return values that a file holds as float32, with no more digits than that needs."""
    shortened = map(float, values.astype(np.float32).astype(str))
    return [int(value) if value.is_integer() else value for value in shortened]


def _tokenizing_rules(separator: str) -> dict[str, object]:
    """Return the patterns that split text, under the keys that the JavaScript package reads."""
    return {
        "splitting": {
            "LONGEST_SENTENCE": tokenizer.MAX_SENTENCE_TOKENS,
            "LOOK_BACK": tokenizer.LOOK_BACK,
            "OPENERS": tokenizer.NO_SPACE_AFTER,
            "CLOSERS": tokenizer.NO_SPACE_BEFORE,
            "UNSPACED": exported_pattern(tokenizer.UNSPACED_CHARACTER),
            "UNSPACED_RUN": exported_pattern(
                tokenizer.UnicodeTokenizer(True, separator).segmented_word
            ),
            "SEPARATOR": separator,
            "ABBREVIATION": exported_pattern(tokenizer.ENDS_IN_ABBREVIATION),
            "QUOTED": exported_pattern(tokenizer.ENDS_IN_QUOTE),
            "ELIDED": exported_pattern(tokenizer.ELIDED),
            "EMOJI": exported_pattern(tokenizer.EMOJI),
            "GOES_ON": exported_pattern(tokenizer.CONTINUES_WORD),
            "IN_NO_WORD": exported_pattern(tokenizer.NEVER_IN_WORD),
            "LAST_WORD": exported_pattern(tokenizer.LAST_WORD),
        },
        "casing": {
            "GREEK_ACCENT": exported_pattern(casing.GREEK_ACCENT),
            "LATE_SHIFT": exported_pattern(casing.LATE_SHIFT),
            "LEFT_OUT": exported_pattern(casing.OPTIONAL_MARKS),
            "PLAIN": exported_translation(casing.PLAIN_SPELLING),
            "TURKIC_LOWER": exported_translation(casing.TURKIC_LOWER),
            "TURKIC_UPPER": exported_translation(casing.TURKIC_UPPER),
            "BARE": exported_translation(casing.BARE_LETTERS),
        },
        "format1": {
            "TOKEN": exported_pattern(format1.TOKEN),
            "HAN": exported_pattern(format1.HAN),
        },
        "prose": prose_rules(),
        "secrets": {
            "CANDIDATE": exported_pattern(secrets.CANDIDATE),
            "MAY_HAVE_ONE": exported_pattern(secrets.SIGN_OF_SECRET),
            "HARMLESS_NUMBER": exported_pattern(secrets.HARMLESS_NUMBER),
            "SHAPES": exported_pattern(secrets.SECRET_SHAPE),
            "HIDDEN": secrets.HIDDEN,
        },
        "announcements": {
            "PASSWORD": exported_pattern(announcements.PASSWORD),
            "SPELT_ADDRESS": exported_pattern(announcements.SPELT_ADDRESS),
            "CODE_WORD": exported_pattern(announcements.CODE_WORD),
            "CODE_SHAPE": exported_pattern(announcements.CODE_SHAPE),
            "CLOSED": exported_pattern(announcements.CLOSED),
            "LIST_ITEM": exported_pattern(announcements.LIST_ITEM),
        },
    }


def _keyboard_rules() -> dict[str, object]:
    """Return the constants that rank words, under the keys that the JavaScript package reads."""
    return {
        "model": {
            "REMEMBERED_CONTEXTS": MAX_CACHED_CONTEXTS,
            "LONGEST_GENERATED_SENTENCE": MAX_GENERATED_TOKENS,
            "PAIRED_MARKS": PAIRED_MARKS,
        },
        "personal": {
            "MOST_WORDS": counts.MAX_WORDS,
            "MOST_RUNS": counts.MAX_NGRAMS,
            "LONGEST_WORD": counts.MAX_WORD_LENGTH,
            "DOUBT": layer.BACKOFF_PER_FOLLOWER,
            "WORDS_SHARE": layer.MAX_UNIGRAM_WEIGHT,
            "WORDS_TO_TRUST": layer.TOKENS_FOR_HALF_WEIGHT,
            "RECENT_SHARE": layer.MAX_RECENT_WEIGHT,
            "RECENT_WORDS": layer.RECENT_WORDS,
            "RECENT_OFFSET": layer.RECENT_RANK_OFFSET,
            "SENTENCE_WORD_SHARE": layer.MAX_SENTENCE_WORD_WEIGHT,
            "TOKENS_PER_NEW_WORD": layer.TOKENS_PER_NEW_WORD,
            "MIN_NOVELTY": layer.MIN_NOVELTY,
            "RESCALING_PRIOR": layer.RESCALING_PRIOR_TOKENS,
            "START": counts.SENTENCE_START,
        },
        "sounds": {
            "RULES": [(exported_pattern(letters), sound) for letters, sound in phonetic.RULES]
        },
        "suggestions": {
            "UNSEEN_SHARE": suggester.UNSEEN_SHARE,
            "USUAL_SHARE": suggester.UNIGRAM_WEIGHT,
            "NEVER_CORRECTED": exported_pattern(suggester.NEVER_CORRECTED),
            "MIN_FORM_PROB": unknown_words.MIN_FORM_PROB,
            "PLAIN_SLIP": suggester.MAX_FINISHED_COST,
        },
        "typos": {
            "MARKS": typos.MARKS_COST,
            "DOUBLING": typos.DOUBLING_COST,
            "OMISSION": typos.OMISSION_COST,
            "SWAP": typos.SWAP_COST,
            "NEAR": typos.NEAR_SUBSTITUTION_COST,
            "EXTRA": typos.INSERTION_COST,
            "OTHER": typos.SUBSTITUTION_COST,
            "AT_THE_START": typos.FIRST_LETTER_COST,
            "UNFINISHED": typos.UNFINISHED_COST,
            "BY_SOUND": typos.SOUND_ALIKE_FACTOR,
            "WEIGHED": word_list.MAX_WEIGHED_WORDS,
            "LONGEST_WORD": word_list.MAX_CORRECTED_LENGTH,
            "NEIGHBOURS": sorted(typos.NEIGHBOURING_KEYS),
            "ALIKE": sorted(typos.SIMILAR_SOUNDS),
        },
    }
