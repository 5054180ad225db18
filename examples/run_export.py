"""Run a file from `seqling export` with nothing but onnxruntime and NumPy.

python run_export.py MODEL.onnx TEXT...
"""

import json
import os
import re
import sys
import unicodedata
from itertools import pairwise

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # This works only if it is set before the import.
import onnxruntime

END = 0
UNKNOWN = 1
UNKNOWN_PUNCTUATION = -1  # For couplets.
SEPARATORS = {"characters": "", "symbols": " ", "tags": ";", "subwords": ""}
MAX_GENERATED_CHARACTERS = 40
SUGGESTION_COUNT = 3

if len(sys.argv) < 3:
    sys.exit(__doc__)
onnxruntime.set_default_logger_severity(3)  # Otherwise each optional input brings a warning.
session = onnxruntime.InferenceSession(sys.argv[1])
metadata = json.loads(session.get_modelmeta().custom_metadata_map["seqling"])
target_symbols = metadata["target_symbols"]
# A language model has no source, and reads the same symbols that it writes.
input_symbols = metadata.get("source_symbols", target_symbols)
input_ids = {symbol: token for token, symbol in enumerate(input_symbols) if symbol}
merge_ranks = {piece: rank for rank, piece in enumerate(metadata.get("subwords", []))}
replacements = str.maketrans(metadata.get("replacements", {}))


def id_of(symbol: str) -> int:
    """Return the id of an input symbol, or UNKNOWN."""
    spellings = [symbol, symbol.lower(), symbol.upper()] if metadata["either_case"] else [symbol]
    return next((input_ids[spelling] for spelling in spellings if spelling in input_ids), UNKNOWN)


def split(cell: str, unit: str) -> list[str]:
    """Split one source column into tokens of this unit."""
    if unit == "characters":
        return list(unicodedata.normalize("NFD", cell))
    words = [word.strip(" ") for word in cell.split(SEPARATORS[unit] or " ") if word.strip(" ")]
    return split_into_subwords(words) if unit == "subwords" else words


def split_into_subwords(words: list[str]) -> list[str]:
    """Apply byte-pair encoding: start from characters, and keep making the earliest merge."""
    pieces = list("".join("▁" + word for word in words))
    while True:
        merges = [
            (merge_ranks[left + right], index)
            for index, (left, right) in enumerate(pairwise(pieces))
            if left + right in merge_ranks
        ]
        if not merges:
            return pieces
        _, index = min(merges)
        pieces[index : index + 2] = [pieces[index] + pieces[index + 1]]


def search(source_ids: list[int]) -> tuple[list[int], float]:
    """Run the graph's beam search, and return the best answer's ids and log-probability."""
    source = np.array([source_ids], dtype=np.int64)  # [1, S]
    answers, log_probs, _ = session.run(None, {"source": source})  # [1, N, T] and [1, N]
    return [token for token in answers[0, 0].tolist() if token != END], log_probs[0, 0]


def lexicon_key(text: str) -> str:
    """Return the form in which a source is looked up in the export's lexicon."""
    key = unicodedata.normalize("NFC", text.strip(" ")).translate(replacements).replace("’", "'")
    cells = (key.casefold() if metadata.get("lexicon_ignores_case") else key).split("\t")
    for column, unit in enumerate(metadata.get("source_units", [])):
        if unit == "tags" and len(cells) > 1:
            cells[column] = ";".join(sorted(split(cells[column], unit)))
    return "\t".join(cells)


lexicon = {lexicon_key(source): targets for source, targets in metadata.get("lexicon", {}).items()}


def source_symbols_of(cells: list[str]) -> list[str]:
    """Return the symbols of a pair's source columns, with a tab symbol between columns."""
    copies_unseen = metadata["copy_unseen"]
    source = []
    for column, (cell, unit) in enumerate(zip(cells, metadata["source_units"], strict=True)):
        if unit != "tags":
            cell = unicodedata.normalize("NFC", cell).translate(replacements)
        symbols = split(cell.strip(" "), unit)
        is_never_copied = unit == "tags" or (copies_unseen and unit != metadata["target_unit"])
        if len(cells) > 1 and is_never_copied:
            symbols = ["\t" + symbol for symbol in symbols]
            if copies_unseen:  # An unknown feature must not be taken for a symbol to copy.
                symbols = [symbol for symbol in symbols if id_of(symbol) != UNKNOWN]
        if column > 0:
            source.append("\t")
        source += symbols
    return source


def answer_pair(text: str) -> str:
    """Return the best target for a source, then a tab and its log-probability."""
    cells = text.split("\t")
    column_count = len(metadata["source_units"])
    if len(cells) != column_count:
        sys.exit(f"Give {column_count} column(s), with a tab between each two.")
    if listed_answers := lexicon.get(lexicon_key(text)):
        return f"{listed_answers[0]}\t0"
    source = source_symbols_of(cells)
    ids, log_prob = search([id_of(symbol) for symbol in source])
    # UNKNOWN has no spelling. Each one in the answer stands for the next unseen source symbol.
    unseen = (symbol for symbol in source if id_of(symbol) == UNKNOWN)
    unit = metadata["target_unit"]
    answer = SEPARATORS[unit].join(target_symbols[token] or next(unseen) for token in ids)
    if unit == "subwords":
        answer = re.sub("▁+", " ", answer).strip(" ")
    return f"{unicodedata.normalize('NFC', answer)}\t{log_prob:.4f}"


def is_punctuation(character: str) -> bool:
    """Return whether Unicode calls a character punctuation or a symbol."""
    return unicodedata.category(character).startswith(("P", "S"))


def answer_couplet(text: str) -> str:
    """Return the best lower line for an upper line, then a tab and its log-probability."""
    upper = "".join(text.split())
    if listed_answers := lexicon.get(lexicon_key(upper)):
        return f"{listed_answers[0]}\t0"
    source_ids = []
    for character in upper:
        token = id_of(metadata["replacements"].get(character, character))
        if token != UNKNOWN:
            source_ids.append(token)
        elif is_punctuation(character):
            source_ids.append(UNKNOWN_PUNCTUATION)
        else:  # Each unseen character gets a spare id, so that the graph sees where it repeats.
            source_ids.append(len(input_symbols) + upper.index(character))
    ids, log_prob = search(source_ids)
    lower = "".join(
        upper[position] if is_punctuation(upper[position]) else target_symbols[token]
        for position, token in enumerate(ids)
    )
    return f"{lower}\t{log_prob:.4f}"


def step(ids: list[int], state: dict | None = None) -> tuple[np.ndarray, dict]:
    """Feed ids to a language model. Return the next token's log-probabilities and the new state."""
    if state is None:
        state = {
            name: np.zeros((1, description["width"]), description["type"])
            for name, description in metadata["state"].items()
        }
    inputs = {"tokens": np.array([ids], dtype=np.int64), **state}
    output_names = ["log_probs", *(f"next_{name}" for name in state)]
    log_probs, *next_state = session.run(output_names, inputs)
    return log_probs[0], dict(zip(state, next_state, strict=True))


def continue_text(text: str) -> str:
    """Return the text, continued by greedy decoding with a character model."""
    prompt = text.lower() if metadata["lowercase"] else text
    # An item of a list may end, and running text may not.
    banned = [UNKNOWN] if metadata["read_as"] == "items" else [END, UNKNOWN]
    log_probs, state = step([END, *map(id_of, prompt)])
    for _ in range(MAX_GENERATED_CHARACTERS):
        log_probs[banned] = -np.inf
        token = int(log_probs.argmax())
        if token == END:
            break
        text += target_symbols[token]
        log_probs, state = step([token], state)
    return text


def suggest_words(text: str) -> str:
    """Return the likeliest next or completed words of one sentence, separated by tabs."""
    # The metadata has fuller patterns than this one, for the `regex` package.
    words = re.findall(r"\w+(?:'\w+)*|\S", text.replace("’", "'"))
    prefix = words.pop() if text[-1:].isalnum() else ""
    context = [word.lower() for word in words] if metadata["lowercase"] else words
    log_probs, _ = step([END, *map(id_of, context)])
    candidates = [
        token
        for token in metadata["suggestable"]
        if target_symbols[token].lower().startswith(prefix.lower())
    ]
    candidates.sort(key=lambda token: -log_probs[token])
    suggestions = [metadata["spellings"][token] for token in candidates[:SUGGESTION_COUNT]]
    starts_sentence = not any(word[0].isalnum() for word in words)
    needs_capital = prefix[0].isupper() if prefix else starts_sentence
    if needs_capital:
        suggestions = [word[0].upper() + word[1:] for word in suggestions]
    return "\t".join(suggestions)


def label_words(text: str) -> str:
    """Return the words between a text's spaces, each with its label in the first column."""
    words = text.split()
    if not words:
        return ""
    inputs = {
        "characters": np.array([ord(letter) for word in words for letter in word], np.int32),
        "word_lengths": np.array([len(word) for word in words], np.int32),
        "sentences": np.arange(1, len(words) + 1, dtype=np.int64)[None],
    }
    names = metadata["columns"][0]["labels"]
    if not names:
        sys.exit("This script gives no lemmas. The JavaScript package does.")
    classes = session.run(["classes.0"], inputs)[0][0, :, 0]
    return " ".join(f"{word}/{names[index]}" for word, index in zip(words, classes, strict=True))


ANSWER_BY_JOB = {
    "pairs": answer_pair,
    "couplets": answer_couplet,
    "chars": continue_text,
    "words": suggest_words,
    "tags": label_words,
}
for argument in sys.argv[2:]:
    if "source_symbols" in metadata and not argument.strip():
        print()  # The graph would answer even a blank source.
    else:
        print(ANSWER_BY_JOB[metadata["job"]](unicodedata.normalize("NFC", argument)))
