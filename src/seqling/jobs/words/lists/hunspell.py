"""Expands a Hunspell dictionary into its word forms."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seqling.errors import DataError


def hunspell_words(path: Path, max_words: int) -> Iterator[str]:
    """Yield the forms of a .dic file, by the .aff file beside it. Compounds are not made.

    Every entry gives its first form, then every entry its second, and so on up to `max_words`.
    """
    from spylls.hunspell import readers
    from spylls.hunspell.readers.file_reader import FileReader

    affix_path, entry_path = path.with_suffix(".aff"), path.with_suffix(".dic")
    try:
        affixes, context = readers.read_aff(FileReader(str(affix_path)))
        entry_reader = FileReader(str(entry_path), encoding=context.encoding)
        entries = readers.read_dic(entry_reader, aff=affixes, context=context).words
    except OSError as error:
        raise DataError(
            f"Cannot read {error.filename}: {error.strerror}. A Hunspell dictionary is a .dic file "
            "and an .aff file, with one name and in one folder."
        ) from None
    except Exception as error:  # spylls has no error of its own for a faulty file.
        raise DataError(
            f"{affix_path} and {entry_path.name} are not a readable Hunspell dictionary "
            f"({error}). Give a plain list of words."
        ) from None

    unwanted_flags = {affixes.FORBIDDENWORD, affixes.NOSUGGEST, affixes.ONLYINCOMPOUND}
    forbidden = {entry.stem for entry in entries if affixes.FORBIDDENWORD in entry.flags}
    unfinished = [
        _forms_of(entry, affixes) for entry in entries if unwanted_flags.isdisjoint(entry.flags)
    ]
    word_count = 0
    while unfinished:
        started, unfinished = unfinished, []
        for forms in started:
            if word_count == max_words:
                return
            if (form := next(forms, None)) is not None:
                unfinished.append(forms)
                if form not in forbidden:
                    word_count += 1
                    yield form


def _forms_of(entry: Any, affixes: Any) -> Iterator[str]:
    """Yield an entry's forms: the stem, then those with a suffix, a prefix, and more of both."""
    incomplete_flags = {affixes.NEEDAFFIX, affixes.ONLYINCOMPOUND, affixes.CIRCUMFIX}
    if affixes.NEEDAFFIX not in entry.flags:
        yield entry.stem
    for form, suffix in _suffixed(entry.stem, entry.flags, affixes):
        if incomplete_flags.isdisjoint(suffix.flags):
            yield form
    for form, prefix in _prefixed(entry.stem, entry.flags, affixes):
        if incomplete_flags.isdisjoint(prefix.flags):
            yield form
    for form, suffix in _suffixed(entry.stem, entry.flags, affixes):
        for longer, second in _suffixed(form, suffix.flags, affixes):
            if incomplete_flags.isdisjoint(second.flags):
                yield longer
        for longer, prefix in _prefixed(form, entry.flags | suffix.flags, affixes):
            is_paired = (affixes.CIRCUMFIX in prefix.flags) == (affixes.CIRCUMFIX in suffix.flags)
            is_free = affixes.ONLYINCOMPOUND not in prefix.flags | suffix.flags
            if prefix.crossproduct and suffix.crossproduct and is_paired and is_free:
                yield longer


def _suffixed(word: str, flags: set[str], affixes: Any) -> Iterator[tuple[str, Any]]:
    for flag in sorted(flags):
        for suffix in affixes.SFX.get(flag, ()):
            if word.endswith(suffix.strip) and suffix.cond_regexp.search(word):
                yield word.removesuffix(suffix.strip) + suffix.add, suffix


def _prefixed(word: str, flags: set[str], affixes: Any) -> Iterator[tuple[str, Any]]:
    for flag in sorted(flags):
        for prefix in affixes.PFX.get(flag, ()):
            if word.startswith(prefix.strip) and prefix.cond_regexp.search(word):
                yield prefix.add + word.removeprefix(prefix.strip), prefix
