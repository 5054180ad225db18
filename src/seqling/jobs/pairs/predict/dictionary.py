"""A corpus -> a dictionary of its words."""

import logging
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from seqling.errors import DataError, ModelError, OptionError, OutputError
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import LexiconOptions
from seqling.jobs.pairs.predict.running_text import RunningText
from seqling.jobs.pairs.predict.word_by_word import Listed
from seqling.modelfile import storage
from seqling.options import FileOptions, Given
from seqling.reading.lines import UNDECODED, FilePath, check_length, open_lines, read_lines
from seqling.reading.texts import Document, TextData, read_each
from seqling.results import Answer, Output
from seqling.text.units import composed

log = logging.getLogger(__name__)
_LONGEST_WORD = 100
_WORDS_AT_ONCE = 4096
_LEAST_WRITTEN = 0.01  # Montreal Forced Aligner's own floor.


def write_lexicon(
    model: PairsModel, corpus: TextData, output: FilePath, given: Given
) -> dict[str, int]:
    options, path = LexiconOptions.pick(given), storage.destination(output)
    if model.text.source_units != ["characters"]:
        raise ModelError("`lexicon` needs a model whose source is one word, read as characters.")
    if options.align and options.format != "tsv":
        raise OptionError("Only --format tsv has a column for --align.", "align")
    storage.check_destination(path, "a dictionary", lambda start: b"\0" not in start)
    if options.known and path.exists() and Path(options.known).resolve() == path.resolve():
        raise OutputError(f"{path} is the --known file. Write the new words to another.")
    known = Listed(model, _known(model, options.known))
    words, passed = _words_of(model, corpus, known, FileOptions.pick(given).encoding, path)
    new = sorted(word for word in words if word not in known)
    search = model.search_options({"nbest": options.nbest})
    entries: list[tuple[float, str]] = []
    for start in range(0, len(new), _WORDS_AT_ONCE):
        answers = model.answers_to(new[start : start + _WORDS_AT_ONCE], search)
        entries += _entries(model, answers, options)
    if options.least_sure_first:
        entries.sort(key=lambda entry: entry[0])
    content = "".join(line for _, line in entries).encode()
    if path.exists() and path.stat().st_size and path.read_bytes() != content:
        storage.write_atomically(kept := storage.numbered(path), path.read_bytes())
        log.warning("The file that was here is kept as %s.", kept)
    storage.write_atomically(path, content)
    if passed:
        log.warning(
            "Left out, since the model cannot read them: %s numbers and foreign words, such as %s.",
            f"{len(passed):,}", ", ".join(f"{own:.20}" for own in sorted(passed)[:5]),
        )  # fmt: skip
    counts = {"words": len(words), "known": len(words) - len(new), "entries": len(entries)}
    return counts | {"unreadable": len(passed)}


def _known(model: PairsModel, path: str | None) -> dict[str, list[str]]:
    if path is None:
        return {}
    try:
        return model.read_lexicon(path)
    except DataError:
        lines = read_lines(path)[0]
        if any("\t" in line or "," in line for line in islice(lines, 100)):
            raise
        return {model.lexicon_key(line): [] for line in lines}  # A plain list of words.


def _words_of(
    model: PairsModel, corpus: TextData, known: Listed, encoding: str | None, output: Path
) -> tuple[set[str], set[str]]:
    """The corpus's distinct words, and its numbers and words that the model cannot read."""
    text, chunks = RunningText(model.codec), set[str]()

    def of_file(path: Path) -> list[None]:
        if output.exists() and path.exists() and output.samefile(path):
            raise OutputError(f"{output} is part of the corpus. Choose another name.")
        for block in _blocks(path, encoding):
            chunks.update(block.split())
        return []

    def of_lines(document: Document) -> list[None]:
        chunks.update(own for line in document.lines for own in line.split())
        return []

    read_each(corpus, of_file, of_lines)
    words, passed = set(), set()
    for chunk in chunks:
        for token in text.tokens(composed(chunk), known):
            if token.is_word and len(token.text) <= _LONGEST_WORD:
                is_folded = model.codec.ignores_case
                words.add(model.codec.tidy_source(token.text).lower() if is_folded else token.text)
            elif any(map(str.isalnum, token.text)):
                passed.add(token.text)
    if not words:
        raise DataError("The corpus has no word that the model can read. Check its script.")
    return words, passed


def _blocks(path: Path, encoding: str | None) -> Iterator[str]:
    number = 0
    with open_lines(path, encoding) as reader:
        for lines in reader.blocks():
            for number, line in enumerate(lines, number + 1):  # noqa: B020
                check_length(line, f"{path}, line {number}: ")
                if not line.isascii() and UNDECODED.search(line):
                    raise DataError(
                        f"{path}, line {number}: this is not in the encoding of the rest. Mend "
                        "that line, or name the file's encoding with --encoding."
                    )
            yield " ".join(lines)


def _entries(
    model: PairsModel, answers: Sequence[Answer], options: LexiconOptions
) -> Iterator[tuple[float, str]]:
    """Each line, with the confidence of its word's best answer."""
    rows: list[tuple[Answer, Output]] = [
        (answer, own)
        for answer in answers
        for n, own in enumerate(answer.outputs)
        if own.text and (n == 0 or own.confidence >= options.threshold)
    ]
    pairs = [(answer.input, own.text) for answer, own in rows]
    aligned = _aligned(model, pairs) if options.align else [""] * len(rows)
    for (answer, own), letters in zip(rows, aligned, strict=True):
        best = answer.outputs[0].confidence
        # Both aligners take a word's likeliest variant to have probability 1.
        share = max(own.confidence / best, _LEAST_WRITTEN) if best else 1.0
        phones = " ".join(model.comparable(own.text))
        yield (
            best,
            {
                "tsv": f"{answer.input}\t{own.text}\t{own.confidence:.4f}{letters}\n",
                "mfa": f"{answer.input}\t{share:.2f}\t{phones}\n",
                "kaldi": f"{answer.input} {share:.2f} {phones}\n",
            }[options.format],
        )


def _aligned(model: PairsModel, pairs: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Such as `c:ʃ h:_ a:a t:_`. An accent goes with its letter."""
    for (word, target), places in zip(pairs, model.alignment(pairs), strict=True):
        letters, written = model.text.split_source(word), model.text.split_target(target)
        owners = np.cumsum([not unicodedata.combining(own) for own in letters]).clip(min=1) - 1
        groups: list[tuple[list[str], list[str]]] = [([], []) for _ in range(owners[-1] + 1)]
        for letter, owner in zip(letters, owners, strict=True):
            groups[owner][0].append(letter)
        for symbol, place in zip(written, places, strict=False):
            groups[owners[min(place, len(letters) - 1)]][1].append(symbol)
        free = 0
        for at, (own, sounds) in enumerate(groups):
            if sounds:  # Like letters tie, and silent ones more often come last.
                free = next(n for n in range(free, at + 1) if groups[n][0] == own)
                groups[at], groups[free] = groups[free], groups[at]
                free += 1
        yield "\t" + " ".join(f"{composed(''.join(a))}:{'+'.join(b) or '_'}" for a, b in groups)
