"""What travels beside the graph: how text becomes ids and back, and what was left behind."""

from typing import Any

from seqling import subwords, word_text
from seqling.couplet_text import FULL_WIDTH
from seqling.models.base import Model
from seqling.models.chars import CharsModel
from seqling.models.seq2seq import Seq2SeqModel
from seqling.models.words import WordsModel
from seqling.step import RESERVED

VERSION = 1


def _by_id(symbols: list[str]) -> list[str]:
    return [*[""] * RESERVED, *symbols]


def describe(model: Model) -> dict[str, Any]:
    contents = model.contents
    facts: dict[str, Any] = {"version": VERSION, "job": model.job}
    facts["target_symbols"] = _by_id(contents.target_symbols)
    if isinstance(model, Seq2SeqModel):
        text = model.codec.text
        facts |= {
            "source_symbols": _by_id(contents.source_symbols),
            "either_case": model.codec.either_case,
        }
        if model.job == "couplets":
            facts["replacements"] = FULL_WIDTH
        else:
            facts |= {
                "source_units": text.source_units,
                "target_unit": text.target_unit,
                "copy_unseen": text.copy_unseen,
                "subwords": subwords.pieces(text.subwords) if text.subwords else [],
            }
    elif isinstance(model, CharsModel):
        facts |= {name: contents.text[name] for name in ("read_as", "lowercase")}
        facts["either_case"] = model.either_case
    elif isinstance(model, WordsModel):
        facts |= {
            "lowercase": model.text.lowercase,
            "either_case": not model.text.lowercase,
            "spellings": _by_id(model.spellings),
            "suggestable": sorted(model.suggester(None).ids.tolist()),
            "token_pattern": word_text.TOKEN.pattern,
            "sentence_start_pattern": word_text.LAST_END[model.text.wrapped].pattern,
        }
    return facts | {"not_carried": _not_carried(model)}


def _not_carried(model: Model) -> list[str]:
    text = model.contents.text
    if model.job == "pairs":
        respelt = (
            "Rescoring: where an answer's subwords are not how its text splits, predict reports "
            "the score of the usual split, and the export that of the split it found."
        )
        return [respelt] * (text["target_unit"] == "subwords")
    if model.job == "couplets":
        return [
            "Tones in context: the export reads each known character by its usual tone, so a "
            "line with a rarer reading or an unknown character may get another answer.",
            "--pattern, --ban and --strict-tones.",
            "Varied alternatives: after the best answer come the beam's runners-up.",
        ]
    left = ["Sampling: the graph gives probabilities, and the caller draws from them."]
    if text.get("read_as") == "items":
        left.append("The filter that leaves out copies of training items.")
    if model.job == "words":
        left.append("Letter case: suggest follows what is typed, and capitalises a first word.")
    if model.job == "words" and any(map(word_text.is_han, model.contents.target_symbols)):
        left.append(
            "Chinese words: suggest cuts them with jieba, and weighs whether the last has ended."
        )
    return left
