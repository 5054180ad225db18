"""Run a file from `seqling export` with nothing but onnxruntime and NumPy.

python run_export.py MODEL.onnx TEXT...
"""

import json
import os
import re
import sys
import unicodedata

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It counts only before the import.
import onnxruntime

END, UNKNOWN = 0, 1
SEPARATORS = {"characters": "", "symbols": " ", "tags": ";", "subwords": ""}

onnxruntime.set_default_logger_severity(3)  # It would warn of each optional input.
session = onnxruntime.InferenceSession(sys.argv[1])
facts = json.loads(session.get_modelmeta().custom_metadata_map["seqling"])
symbols = facts["target_symbols"]
known = {symbol: n for n, symbol in enumerate(facts.get("source_symbols", symbols)) if symbol}
ranks = {piece: rank for rank, piece in enumerate(facts.get("subwords", []))}


def id_of(symbol: str) -> int:
    spellings = [symbol, symbol.lower(), symbol.upper()] if facts["either_case"] else [symbol]
    return next((known[own] for own in spellings if own in known), UNKNOWN)


def split(cell: str, unit: str) -> list[str]:
    if unit == "characters":
        return list(unicodedata.normalize("NFD", cell))
    words = [word.strip(" ") for word in cell.split(SEPARATORS[unit] or " ") if word.strip(" ")]
    if unit != "subwords":
        return words
    pieces = list("".join("▁" + word for word in words))
    while joins := [
        (ranks[both], at)
        for at in range(1, len(pieces))
        if (both := pieces[at - 1] + pieces[at]) in ranks
    ]:
        at = min(joins)[1]
        pieces[at - 1 : at + 1] = [pieces[at - 1] + pieces[at]]
    return pieces


def search(ids: list[int]) -> tuple[list[int], float]:
    answers, log_probs, _ = session.run(None, {"source": np.array([ids], dtype=np.int64)})
    return [token for token in answers[0, 0].tolist() if token != END], log_probs[0, 0]


def pairs(text: str) -> str:
    if text.count("\t") + 1 != len(facts["source_units"]):
        sys.exit(f"Give {len(facts['source_units'])} column(s), with a tab between each two.")
    replacements = str.maketrans(facts.get("replacements", {}))
    key = unicodedata.normalize("NFC", text.strip(" ")).translate(replacements).replace("’", "'")
    key = key.casefold() if facts.get("lexicon_ignores_case") else key
    if key in facts.get("lexicon", {}):
        return f"{facts['lexicon'][key][0]}\t0"
    source, unit, copies = [], facts["target_unit"], facts["copy_unseen"]
    for number, (cell, own) in enumerate(zip(text.split("\t"), facts["source_units"], strict=True)):
        is_features = len(facts["source_units"]) > 1 and (own == "tags" or (copies and own != unit))
        cell = cell if own == "tags" else unicodedata.normalize("NFC", cell).translate(replacements)
        found = ["\t" * is_features + symbol for symbol in split(cell.strip(" "), own)]
        source += ["\t"] * bool(number)
        source += [s for s in found if not (copies and is_features and id_of(s) == UNKNOWN)]
    unseen = (symbol for symbol in source if id_of(symbol) == UNKNOWN)
    ids, log_prob = search([id_of(symbol) for symbol in source])
    answer = SEPARATORS[unit].join(symbols[token] or next(unseen) for token in ids)
    answer = re.sub("▁+", " ", answer).strip(" ") if unit == "subwords" else answer
    return f"{unicodedata.normalize('NFC', answer)}\t{log_prob:.4f}"


def couplets(text: str) -> str:
    line, ids = "".join(text.split()), []
    is_mark = [unicodedata.category(character)[0] in "PS" for character in line]
    for character, mark in zip(line, is_mark, strict=True):
        token = id_of(facts["replacements"].get(character, character))
        unseen = -1 if mark else len(facts["source_symbols"]) + line.index(character)
        ids.append(unseen if token == UNKNOWN else token)
    ids, log_prob = search(ids)
    lower = (line[at] if is_mark[at] else symbols[token] for at, token in enumerate(ids))
    return f"{''.join(lower)}\t{log_prob:.4f}"


def step(ids: list[int], state: dict | None = None) -> tuple[np.ndarray, dict]:
    state = state or {n: np.zeros((1, s["width"]), s["type"]) for n, s in facts["state"].items()}
    feed = {"tokens": np.array([ids], dtype=np.int64), **state}
    log_probs, *after = session.run(["log_probs", *(f"next_{name}" for name in state)], feed)
    return log_probs[0], dict(zip(state, after, strict=True))


def chars(text: str) -> str:
    """Go on with the likeliest character, 40 times at most."""
    log_probs, state = step([END, *map(id_of, text.lower() if facts["lowercase"] else text)])
    for _ in range(40):
        log_probs[[UNKNOWN] if facts["read_as"] == "items" else [END, UNKNOWN]] = -np.inf
        if (token := int(log_probs.argmax())) == END:
            break
        text += symbols[token]
        log_probs, state = step([token], state)
    return text


def words(text: str) -> str:
    """Three suggestions, for one sentence. The metadata has fuller patterns, for `regex`."""
    tokens = re.findall(r"\w+(?:'\w+)*|\S", text.replace("’", "'"))
    partial = tokens.pop() if text[-1:].isalnum() else ""
    log_probs, _ = step(
        [END, *(id_of(own.lower() if facts["lowercase"] else own) for own in tokens)]
    )
    fitting = [n for n in facts["suggestable"] if symbols[n].lower().startswith(partial.lower())]
    best = [facts["spellings"][n] for n in sorted(fitting, key=lambda n: -log_probs[n])[:3]]
    is_capital = partial[0].isupper() if partial else not any(own[0].isalnum() for own in tokens)
    return "\t".join(word[0].upper() + word[1:] if is_capital else word for word in best)


answer = {"pairs": pairs, "couplets": couplets, "chars": chars, "words": words}[facts["job"]]
for argument in sys.argv[2:]:
    is_blank = "source_symbols" in facts and not argument.strip()
    print("" if is_blank else answer(unicodedata.normalize("NFC", argument)))
