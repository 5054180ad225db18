"""A words model as an export, with its n-gram mixed in."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from seqling.exporting.portable import exported_pattern, exported_translation, portable, prose_rules
from seqling.ids import RESERVED, Floats
from seqling.jobs.base.language.export import LanguageExporter, StateInput, latest_tokens
from seqling.jobs.words.generation import LONGEST_GENERATED_SENTENCE
from seqling.jobs.words.keyboard import personal, sounds, suggestions, typos
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.privacy import secrets
from seqling.jobs.words.privacy.counts import thinned
from seqling.jobs.words.runtime import CACHED_CONTEXTS, WordsRuntime
from seqling.jobs.words.tokenize import bounds, casing, format1
from seqling.modelfile.contents import with_prefix
from seqling.runtime.graph import Graph
from seqling.runtime.ngram import ngram_distribution
from seqling.text import prose
from seqling.text.ngram import NGram
from seqling.text.vocabulary import symbols_by_id


class WordsExporter(LanguageExporter[WordsRuntime]):
    @cached_property
    def _suggester(self) -> suggestions.Suggester:
        return Keyboard(self.runtime).suggester(self.runtime.blocked(None))

    def states(self) -> dict[str, StateInput]:
        if self.runtime.ngram is None:
            return super().states()
        return super().states() | {
            "history": StateInput(type="int64", width=self.runtime.ngram.order - 1)
        }

    def add_interpolation(self, g: Graph, tokens: str, log_probs: str) -> str:
        if self.runtime.ngram is None:
            return log_probs
        width = self.runtime.ngram.order - 1
        history = latest_tokens(g, "history", tokens, width, (width, width))
        weight = float(self.runtime.text.ngram_weight)
        ngram = (
            NGram(thinned(with_prefix(self.contents.tables, "ngram")))
            if g.int8
            else self.runtime.ngram
        )
        counted = g.op("Mul", ngram_distribution(g, ngram, history), weight)
        return g.op("Log", g.op("Add", counted, g.op("Mul", g.op("Exp", log_probs), 1 - weight)))

    def interpolate(self, log_probs: Floats, context: Sequence[int]) -> Floats:
        return np.log(self.runtime.interpolate(log_probs, tuple(context))).astype(np.float32)

    def public_metadata(self) -> Mapping[str, object]:
        runtime = self.runtime
        end = portable(prose.LAST_END[runtime.text.wrapped].pattern)
        return {
            "lowercase": runtime.text.lowercase,
            "either_case": not runtime.text.lowercase,
            "bounds": runtime.text.bounds,
            "is_turkic": runtime.text.is_turkic,
            "cased": runtime.text.cased,
            "spellings": symbols_by_id(runtime.spellings),
            "suggestable": sorted(self._suggester.ids.tolist()),
            "token_pattern": portable(format1.TOKEN.pattern),
            "sentence_start_pattern": rf"(?:{end})(?![\s\S]*?(?:{end}))",
            **super().public_metadata(),
        }

    def javascript_metadata(self) -> Mapping[str, object]:
        runtime, blocked = self.runtime, self.runtime.blocked(None)
        levels, places = np.unique(self._suggester.usual, return_inverse=True)
        jamo = map(chr, [*range(0x1100, 0x1200), *range(0x3131, 0x318F)])
        return {
            **super().javascript_metadata(),
            **_tokenizing_rules(),
            **_keyboard_rules(),
            "wrapped": runtime.text.wrapped,
            "usual": {"levels": levels.tolist(), "places": places.tolist()},
            "blocked": [n for n, own in enumerate(runtime.spellings, RESERVED) if own in blocked],
            "pressed": {own: casing.pressed(own) for own in jamo},
        }

    def not_carried(self) -> list[str]:
        text = self.runtime.text
        if text.bounds == "patterns" and any(
            map(text.splitter.is_unspaced, self.runtime.spellings)
        ):
            return ["A format 1 model cuts Chinese with rjieba, and JavaScript with ICU."]
        return []


def _tokenizing_rules() -> dict[str, object]:
    return {
        "splitting": {
            "LONGEST_SENTENCE": bounds.LONGEST_SENTENCE,
            "LOOK_BACK": bounds.LOOK_BACK,
            "OPENERS": bounds.OPENERS,
            "CLOSERS": bounds.CLOSERS,
            "UNSPACED": exported_pattern(bounds.UNSPACED_CHARACTER),
            "UNSPACED_RUN": exported_pattern(bounds.UNSPACED_RUN),
            "ABBREVIATION": exported_pattern(bounds.ABBREVIATION),
            "QUOTED": exported_pattern(bounds.QUOTED),
            "ELIDED": exported_pattern(bounds.ELIDED),
            "EMOJI": exported_pattern(bounds.EMOJI),
            "GOES_ON": exported_pattern(bounds.GOES_ON),
            "IN_NO_WORD": exported_pattern(bounds.IN_NO_WORD),
            "LAST_WORD": exported_pattern(bounds.LAST_WORD),
        },
        "casing": {
            "GREEK_ACCENT": exported_pattern(casing.GREEK_ACCENT),
            "LEFT_OUT": exported_pattern(casing.LEFT_OUT),
            "PLAIN": exported_translation(casing.PLAIN),
            "TURKIC_LOWER": exported_translation(casing.TURKIC_LOWER),
            "TURKIC_UPPER": exported_translation(casing.TURKIC_UPPER),
            "BARE": exported_translation(casing.BARE),
        },
        "format1": {
            "TOKEN": exported_pattern(format1.TOKEN),
            "HAN": exported_pattern(format1.HAN),
        },
        "prose": prose_rules(),
        "secrets": {
            "CANDIDATE": exported_pattern(secrets.CANDIDATE),
            "MAY_HAVE_ONE": exported_pattern(secrets.MAY_HAVE_ONE),
            "HARMLESS_NUMBER": exported_pattern(secrets.HARMLESS_NUMBER),
            "SHAPES": exported_pattern(secrets.SHAPES),
            "CODE": exported_pattern(secrets.CODE),
            "PASSWORDS": sorted(secrets.PASSWORDS),
            "CODES": sorted(secrets.CODES),
            "LINKS": sorted(secrets.LINKS),
            "HIDDEN": secrets.HIDDEN,
        },
    }


def _keyboard_rules() -> dict[str, object]:
    return {
        "model": {
            "REMEMBERED_CONTEXTS": CACHED_CONTEXTS,
            "LONGEST_GENERATED_SENTENCE": LONGEST_GENERATED_SENTENCE,
        },
        "personal": {
            "MOST_WORDS": personal.MOST_WORDS,
            "MOST_RUNS": personal.MOST_RUNS,
            "LONGEST_WORD": personal.LONGEST_WORD,
            "DOUBT": personal.DOUBT,
            "WORDS_SHARE": personal.WORDS_SHARE,
            "WORDS_TO_TRUST": personal.WORDS_TO_TRUST,
            "START": personal.START,
        },
        "sounds": {
            "RULES": [(exported_pattern(spelling), sound) for spelling, sound in sounds.RULES]
        },
        "suggestions": {
            "UNSEEN_SHARE": suggestions.UNSEEN_SHARE,
            "USUAL_SHARE": suggestions.USUAL_SHARE,
            "PLAIN_SLIP": suggestions.PLAIN_SLIP,
        },
        "typos": {
            "MARKS": typos.MARKS,
            "DOUBLING": typos.DOUBLING,
            "OMISSION": typos.OMISSION,
            "SWAP": typos.SWAP,
            "NEAR": typos.NEAR,
            "EXTRA": typos.EXTRA,
            "OTHER": typos.OTHER,
            "AT_THE_START": typos.AT_THE_START,
            "UNFINISHED": typos.UNFINISHED,
            "BY_SOUND": typos.BY_SOUND,
            "WEIGHED": typos.WEIGHED,
            "LONGEST_WORD": typos.LONGEST_WORD,
            "NEIGHBOURS": sorted(typos.NEIGHBOURS),
            "ALIKE": sorted(typos.ALIKE),
        },
    }
