"""Read pronouncing dictionaries, which may hold comments, variant numbers and probabilities."""

import re
from collections.abc import Iterable, Iterator, Sequence

from seqling.reading.rows import ANSWER_SEPARATOR, Row
from seqling.text.units import BLANKS, has_many_words, looks_like_symbols, split

COMMENT_PREFIXES = (";;;", "# ", "## ")
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)\Z")  # As in READ(2).
_TRAILING_COMMENT = re.compile(r" # (?=.*[a-z]{3}).*")  # A bare # is a phone in some sets.
_NUMBER = r"(?:\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)"
_DECIMAL = r"(?:[01]\.\d+|\d(?:\.\d+)?[eE]-\d+)"
# Kaldi has one probability and the Montreal Forced Aligner one or four. Bare digits are phones,
# unless they have a cell to themselves. In both patterns, group 1 is the first probability.
_PROBABILITIES = re.compile(rf"({_DECIMAL})(?:(?:\s+\d+\.\d+){{3}})?\s+(?!\d+\.\d)(?=\S)")
_PROBABILITY_CELLS = re.compile(
    rf"({_NUMBER})(?:(?:\t{_NUMBER}){{3}})?\t(?!{_NUMBER}\Z)(?=[^\t]+\Z)"
)
_PROBABILITIES_AFTER_WORD = re.compile(rf" {_DECIMAL}(?:(?: {_NUMBER}){{3}})?\Z")
# A sign that a cell may hold a probability, a comment or several answers.
_MORE_THAN_PHONES = re.compile(r"^\d|[#,;]")
_PRINTED_SCORE = re.compile(r"(-\d+|0)\.\d{4}|1\.0000")
_BETWEEN_ANSWERS = re.compile(r"(?<=[/\]])\s*[,;]\s*(?=[/\[])")  # As in /ɹid/, /ɹɛd/.
_MIN_SHARE_OF_ENTRIES = 0.9


def lexicon_rows(lines: list[str]) -> Iterator[Row]:
    """Split each line into a word and its phones, at the first tab or else the first space."""
    for line_number, line in enumerate(lines, 1):
        if line.startswith(COMMENT_PREFIXES) or line == "#":
            continue
        entry = re.sub(r" # .*", "", line).strip(BLANKS)
        word, _, pronunciation = entry.partition("\t" if "\t" in entry else " ")
        phones = split(pronunciation.replace("\t", " "), "symbols")
        yield line_number, [_VARIANT_NUMBER.sub("", word), " ".join(phones)]


def has_score_column(rows: Sequence[Row]) -> bool:
    """Return whether every row ends in a score, as `predict --nbest` and `lexicon` write it."""
    return all(len(cells) > 2 and _PRINTED_SCORE.fullmatch(cells[-1]) for _, cells in rows)


def is_dictionary(rows: Sequence[Row]) -> bool:
    """Return whether nearly every row is a word and its phones, with only probabilities between."""
    parsed_rows = [_split_off_probability(cells) for _, cells in rows]
    entries = [cells for cells, _ in parsed_rows if len(cells) == 2]
    if not entries or len(entries) < _MIN_SHARE_OF_ENTRIES * len(rows):
        return False
    words, pronunciations = zip(*entries, strict=True)
    if has_many_words(words):
        return False
    variant_count = sum(
        _VARIANT_NUMBER.sub("", word) in words for word in words if word.endswith(")")
    )
    bracketed_count = sum(map(_is_bracketed, pronunciations))
    probability_count = sum(probability is not None for _, probability in parsed_rows)
    return (
        variant_count > 1
        or bracketed_count > len(rows) / 2
        or looks_like_symbols(pronunciations)
        or (probability_count > len(rows) / 2 and not has_many_words(pronunciations))
    )


def dictionary_entries(rows: Iterable[Row], weights: dict[int, float]) -> Iterator[Row]:
    """Yield each row as a word and its answers, and store any probability in `weights` by line."""
    for line_number, cells in rows:
        # Most rows are plain, and a large dictionary should not wait for the slower patterns.
        if len(cells) == 2:
            word, answers = cells
            if " " not in word and word[-1:] != ")" and not _MORE_THAN_PHONES.search(answers):
                yield line_number, cells
                continue
        cells, probability = _split_off_probability(cells)
        if probability is not None:
            weights[line_number] = probability
        if len(cells) == 2:
            word, answers = cells
            answers = _TRAILING_COMMENT.sub("", answers)
            if _is_bracketed(answers):
                answers = _BETWEEN_ANSWERS.sub(ANSWER_SEPARATOR, answers)
            cells = [_VARIANT_NUMBER.sub("", word), answers]
        yield line_number, cells


def _is_bracketed(pronunciation: str) -> bool:
    return pronunciation[:1] in "/[" and pronunciation[-1:] in "/]"


def _split_off_probability(cells: list[str]) -> tuple[list[str], float | None]:
    """Return a row's cells without its probabilities, and the first probability if it has any."""
    word = cells[0]
    after_word = "\t".join(cells[1:]).rstrip("\t")
    # If the only tab comes after the probability, the probability is in the word's cell.
    if _PROBABILITIES_AFTER_WORD.search(word):
        word, probabilities = re.split(rf" (?={_DECIMAL})", word, maxsplit=1)
        after_word = f"{probabilities} {after_word}"
    match = _PROBABILITY_CELLS.match(after_word) or _PROBABILITIES.match(after_word)
    if match and (probability := float(match[1])) <= 1:
        return [word, *after_word[match.end() :].split("\t")], probability
    if len(cells) > 1:
        return [word, *after_word.split("\t")], None
    return cells, None
