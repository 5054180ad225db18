"""What dictionaries hold besides words and phones: comments, variants and probabilities."""

import re
from collections.abc import Iterable, Iterator, Sequence

from seqling.reading.rows import ALTERNATIVE, Row
from seqling.text.units import BLANKS, has_many_words, looks_like_symbols, split

COMMENTS = (";;;", "# ", "## ")
_VARIANT = re.compile(r"(?<=.)\(\d+\)\Z")
_NOTE = re.compile(r" # (?=.*[a-z]{3}).*")  # A bare # is a phone in some sets.
_NUMBER = r"(?:\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)"
_DECIMAL = r"(?:[01]\.\d+|\d(?:\.\d+)?[eE]-\d+)"
# Kaldi has one probability and the Montreal Forced Aligner one or four. Bare digits are phones.
_ODDS = re.compile(rf"({_DECIMAL})(?:(?:\s+\d+\.\d+){{3}})?\s+(?!\d+\.\d)(?=\S)")
_ODDS_IN_CELLS = re.compile(rf"({_NUMBER})(?:(?:\t{_NUMBER}){{3}})?\t(?!{_NUMBER}\Z)(?=[^\t]+\Z)")
_MARKED = re.compile(r"^\d|[#,;]")
_SCORE = re.compile(r"(-\d+|0)\.\d{4}|1\.0000")
_BETWEEN_ANSWERS = re.compile(r"(?<=[/\]])\s*[,;]\s*(?=[/\[])")


def lexicon_rows(lines: list[str]) -> Iterator[Row]:
    """A word, then its phones, with spaces or a tab between."""
    for number, line in enumerate(lines, 1):
        if not line.startswith(COMMENTS) and line != "#":
            entry = re.sub(r" # .*", "", line).strip(BLANKS)
            word, _, symbols = entry.partition("\t" if "\t" in entry else " ")
            yield (
                number,
                [_VARIANT.sub("", word), " ".join(split(symbols.replace("\t", " "), "symbols"))],
            )


def has_scores(rows: Sequence[Row]) -> bool:
    """Whether this is what `predict --nbest` prints, or `lexicon` writes."""
    return all(len(cells) > 2 and _SCORE.fullmatch(cells[-1]) for _, cells in rows)


def is_dictionary(rows: Sequence[Row]) -> bool:
    """Whether nearly every row is a word and its pronunciation, with only probabilities between."""
    entries = [own for own in (_entry(cells)[0] for _, cells in rows) if len(own) == 2]
    if len(entries) < 0.9 * len(rows) or not entries or has_many_words([own[0] for own in entries]):
        return False
    sources, targets = zip(*entries, strict=True)
    has_odds = sum(_entry(cells)[1] is not None for _, cells in rows) > len(rows) / 2
    has_variants = sum(_VARIANT.sub("", own) in sources for own in sources if own[-1:] == ")") > 1
    is_bracketed = sum(own[:1] in "/[" and own[-1:] in "/]" for own in targets) > len(rows) / 2
    return (
        has_variants
        or is_bracketed
        or looks_like_symbols(targets)
        or (has_odds and not has_many_words(targets))
    )


def entries_of(rows: Iterable[Row], weights: dict[int, float]) -> Iterator[Row]:
    """Give each row as a word and its answers, and note any probability by its line."""
    for number, cells in rows:
        # Most rows are plain, and a large dictionary should not wait for the patterns.
        if len(cells) != 2 or " " in cells[0] or cells[0][-1:] == ")" or _MARKED.search(cells[1]):
            cells, weight = _entry(cells)
            if weight is not None:
                weights[number] = weight
            if len(cells) == 2:
                answers = _NOTE.sub("", cells[1])
                is_bracketed = answers[:1] in "/[" and answers[-1:] in "/]"
                answers = _BETWEEN_ANSWERS.sub(ALTERNATIVE, answers) if is_bracketed else answers
                cells = [_VARIANT.sub("", cells[0]), answers]
        yield number, cells


def _entry(cells: list[str]) -> tuple[list[str], float | None]:
    word, rest = cells[0], "\t".join(cells[1:]).rstrip("\t")
    # A tab after the probability leaves it with the word.
    if re.search(rf" {_DECIMAL}(?:(?: {_NUMBER}){{3}})?\Z", word):
        word, odds = re.split(rf" (?={_DECIMAL})", word, maxsplit=1)
        rest = f"{odds} {rest}"
    found = _ODDS_IN_CELLS.match(rest) or _ODDS.match(rest)
    if found and float(found[1]) <= 1:
        return [word, *rest[found.end() :].split("\t")], float(found[1])
    return [word, *rest.split("\t")] if len(cells) > 1 else cells, None
