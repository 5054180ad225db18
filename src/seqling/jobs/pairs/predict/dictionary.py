"""Writes a pronunciation dictionary of a corpus's words, for `seqling lexicon`."""

import logging
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqling.errors import DataError, ModelError, OptionError, OutputError
from seqling.jobs.base.seq2seq.lexicon import Lexicon
from seqling.jobs.pairs.options import LexiconOptions, PairSearch
from seqling.jobs.pairs.predict.attention import aligned_positions
from seqling.jobs.pairs.predict.pipeline import answer_inputs
from seqling.jobs.pairs.predict.running_text import RunningText
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.modelfile import storage
from seqling.options import FileOptions
from seqling.reading.lines import UNDECODED, FilePath, check_length, open_lines, read_lines
from seqling.reading.texts import Document, TextData, read_files_or_lines
from seqling.results import Answer
from seqling.text.units import composed

log = logging.getLogger(__name__)
_LONGEST_WORD = 100
_WORDS_AT_ONCE = 4096
_MIN_PROBABILITY = 0.01  # Montreal Forced Aligner's own floor.


class _Entry(NamedTuple):
    line: str
    word_confidence: float  # Of the word's best answer, so that its variants stay together.


def write_dictionary(
    runtime: PairsRuntime,
    corpus: TextData,
    output: FilePath,
    options: LexiconOptions,
    files: FileOptions,
) -> dict[str, int]:
    """Write an entry for each word of the corpus that is not known yet, and return the counts."""
    path = storage.destination(output)
    _check_request(runtime, path, options)
    known = _read_known(runtime, options.known)
    runs = _distinct_runs(corpus, files.encoding, path)
    words, unreadable = _words_in(runtime, runs, known)
    new_words = sorted(word for word in words if word not in known)

    search_options = PairSearch.from_values({**runtime.contents.search, "nbest": options.nbest})
    search = Search(runtime, search_options)
    entries: list[_Entry] = []
    for start in range(0, len(new_words), _WORDS_AT_ONCE):
        answers = answer_inputs(search, new_words[start : start + _WORDS_AT_ONCE], runtime.lexicon)
        entries += _entries(runtime, answers, options)
    if options.least_sure_first:
        entries.sort(key=lambda entry: entry.word_confidence)

    _write_keeping_old(path, "".join(entry.line for entry in entries).encode())
    if unreadable:
        log.warning(
            "Left out, since the model cannot read them: %s numbers and foreign words, such as %s.",
            f"{len(unreadable):,}", ", ".join(word[:20] for word in sorted(unreadable)[:5]),
        )  # fmt: skip
    return {
        "words": len(words),
        "known": len(words) - len(new_words),
        "entries": len(entries),
        "unreadable": len(unreadable),
    }


def _check_request(runtime: PairsRuntime, path: Path, options: LexiconOptions) -> None:
    if runtime.text.source_units != ["characters"]:
        raise ModelError("`lexicon` needs a model whose source is one word, read as characters.")
    if options.align and options.format != "tsv":
        raise OptionError("Only --format tsv has a column for --align.", "align")
    storage.check_destination(path, "a dictionary", lambda start: b"\0" not in start)
    if options.known and path.exists() and Path(options.known).resolve() == path.resolve():
        raise OutputError(f"{path} is the --known file. Write the new words to another.")


def _write_keeping_old(path: Path, content: bytes) -> None:
    if path.exists() and path.stat().st_size and path.read_bytes() != content:
        backup = storage.unused_numbered_path(path)
        storage.write_atomically(backup, path.read_bytes())
        log.warning("The file that was here is kept as %s.", backup)
    storage.write_atomically(path, content)


def _read_known(runtime: PairsRuntime, path: str | None) -> Lexicon:
    """Read the --known file, which is a dictionary or a plain list of words."""
    try:
        return Lexicon(runtime.codec, {}).updated(path)
    except DataError:
        assert path is not None
        lines, _ = read_lines(path)
        if any("\t" in line or "," in line for line in islice(lines, 100)):
            raise
        return Lexicon(runtime.codec, {word: [] for word in lines})


def _distinct_runs(corpus: TextData, encoding: str | None, output: Path) -> set[str]:
    """Return what stands between spaces in the corpus, without holding the whole corpus."""
    runs: set[str] = set()

    def add_file(path: Path) -> list[None]:
        if output.exists() and path.exists() and output.samefile(path):
            raise OutputError(f"{output} is part of the corpus. Choose another name.")
        for block in _text_blocks(path, encoding):
            runs.update(block.split())
        return []

    def add_lines(document: Document) -> list[None]:
        for line in document.lines:
            runs.update(line.split())
        return []

    read_files_or_lines(corpus, add_file, add_lines)
    return runs


def _text_blocks(path: Path, encoding: str | None) -> Iterator[str]:
    line_number = 0
    with open_lines(path, encoding) as reader:
        for lines in reader.blocks():
            for line in lines:
                line_number += 1
                check_length(line, f"{path}, line {line_number}: ")
                if not line.isascii() and UNDECODED.search(line):
                    raise DataError(
                        f"{path}, line {line_number}: this line is not in the encoding of the "
                        "rest. Correct it, or name the file's encoding with --encoding."
                    )
            yield " ".join(lines)


def _words_in(runtime: PairsRuntime, runs: set[str], known: Lexicon) -> tuple[set[str], set[str]]:
    """Return the distinct words, and the numbers and words that the model cannot read."""
    codec = runtime.codec
    running_text = RunningText(codec)
    words, unreadable = set(), set()
    for run in runs:
        for text, _, is_word in running_text.tokens(composed(run), known):
            if is_word and len(text) <= _LONGEST_WORD:
                words.add(codec.normalize_source(text).lower() if codec.ignores_case else text)
            elif any(map(str.isalnum, text)):
                unreadable.add(text)
    if not words:
        raise DataError("The corpus has no word that the model can read. Check its script.")
    return words, unreadable


def _entries(
    runtime: PairsRuntime, answers: Sequence[Answer], options: LexiconOptions
) -> Iterator[_Entry]:
    """Yield a line for each word's best answer, and for each variant that is likely enough."""
    variants = [
        (answer, output)
        for answer in answers
        for rank, output in enumerate(answer.outputs)
        if output.text and (rank == 0 or output.confidence >= options.threshold)
    ]
    pairs = [(answer.input, output.text) for answer, output in variants]
    positions = aligned_positions(runtime, pairs) if options.align else []
    for index, (answer, output) in enumerate(variants):
        word, best_confidence = answer.input, answer.outputs[0].confidence
        if options.format == "tsv":
            cells = [word, output.text, f"{output.confidence:.4f}"]
            if options.align:
                cells.append(_show_alignment(runtime, word, output.text, positions[index]))
        else:
            # Both aligners take a word's likeliest variant to have probability 1.
            probability = output.confidence / best_confidence if best_confidence else 1.0
            phones = " ".join(runtime.text.error_tokens(output.text))
            cells = [word, f"{max(probability, _MIN_PROBABILITY):.2f}", phones]
        separator = " " if options.format == "kaldi" else "\t"
        yield _Entry(separator.join(cells) + "\n", best_confidence)


def _show_alignment(runtime: PairsRuntime, word: str, target: str, positions: list[int]) -> str:
    """Return each letter with its sounds, as in `c:ʃ h:_ a:a t:_`."""
    symbols = runtime.text.split_source(word)
    # An accent is a symbol of its own, but is shown with its letter.
    letter_of = np.cumsum([not unicodedata.combining(symbol) for symbol in symbols]).clip(min=1) - 1
    letters = [""] * (letter_of[-1] + 1)
    for symbol, letter in zip(symbols, letter_of, strict=True):
        letters[letter] += symbol
    sounds: list[list[str]] = [[] for _ in letters]
    for sound, position in zip(runtime.text.split_target(target), positions, strict=False):
        sounds[letter_of[min(position, len(symbols) - 1)]].append(sound)

    # Either of two equal letters could take a sound. Give it to the first, as is more often right.
    first_silent = 0
    for index, letter in enumerate(letters):
        if sounds[index]:
            twin = letters.index(letter, first_silent)
            sounds[index], sounds[twin] = sounds[twin], sounds[index]
            first_silent = twin + 1
    return " ".join(
        f"{composed(letter)}:{'+'.join(letter_sounds) or '_'}"
        for letter, letter_sounds in zip(letters, sounds, strict=True)
    )
