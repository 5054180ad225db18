"""The couplet's form as rules inside the beam."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from seqling.errors import DataError
from seqling.ids import END, RESERVED, Floats, Ids, floats
from seqling.jobs.common.seq2seq.codec import PairCodec
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.text import is_punctuation, unspaced
from seqling.jobs.couplets.tones import LEVEL, OBLIQUE, tones_of, wanted_tones
from seqling.text.vocabulary import Vocabulary

# In nats. A character that fits only by a rarer reading pays half.
WRONG_TONE, WRONG_LAST_TONE = 2.0, 14.0
# What an alternative pays for each character that an earlier answer has in the same place.
_SAME_AGAIN = 4.0
_FREE = "?？"


def _misfit(character: str, tone: str) -> float:
    tones = tones_of(character)
    return 0.0 if tones[0] == tone else 0.5 if tone in tones else 1.0


class Alphabet:
    """What the rules need to know of each id."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        symbols, special = vocabulary.symbols, [1.0] * RESERVED
        self.unwritable = np.array([*special, *map(is_punctuation, symbols)], dtype=bool)
        self.misfit = {
            tone: floats([*special, *(_misfit(symbol, tone) for symbol in symbols)])
            for tone in (LEVEL, OBLIQUE)
        }


class Form:
    """One upper line's demands. Making it fails, naming the conflict, if no answer meets them."""

    def __init__(self, line: str, options: CoupletSearch, codec: PairCodec, alphabet: Alphabet):
        # Repeats are found in the text: two different unknown characters would share one id.
        self.line, self.firsts = line, [line.index(character) for character in line]
        self._vocabulary = codec.target
        banned, tones = unspaced(options.ban), wanted_tones(line)
        self.fixed = self._fixed_characters(options, banned, tones)
        encode = codec.target.encode
        self._fixed_ids = {p: encode(codec.text.split_target(c))[0] for p, c in self.fixed.items()}

        forbidden = alphabet.unwritable.copy()
        forbidden[encode([*line, *banned, *self.fixed.values()])] = True
        # One choice serves all of a character's repeats, so it bears the costs of them all.
        self.costs: dict[int, Floats] = {
            position: np.where(forbidden, np.float32(np.inf), np.float32(0))
            for position in sorted(set(self.firsts) - set(self.fixed))
        }
        for position, tone in tones.items():
            if (cost := self.costs.get(self.firsts[position])) is not None:
                misfit = alphabet.misfit[tone]
                cost += misfit * (WRONG_LAST_TONE if position == max(tones) else WRONG_TONE)
                if options.strict_tones:
                    cost[misfit == 1] = np.inf
        # A place with a choice for every place can always be filled last. Only others can run out.
        self._scarce = {
            position: np.flatnonzero(allowed).tolist()
            for position, cost in self.costs.items()
            if np.count_nonzero(allowed := np.isfinite(cost)) < len(self.costs)
        }
        if _assign(self._scarce, ()) is None:
            raise self._shortage(options, int((~forbidden).sum()))

    def _conflict(self, cause: str, option: str | None = "pattern") -> DataError:
        return DataError(f"No lower line can answer {self.line}: {cause}.", option)

    def _shortage(self, options: CoupletSearch, usable: int) -> DataError:
        if usable < len(self.costs):
            outside = "the upper line" + " and --ban" * bool(options.ban)
            return self._conflict(
                f"rules 3 and 4 need {len(self.costs)} different characters, and the model knows "
                f"only {usable} outside {outside}{' and --pattern' * bool(options.pattern)}",
                "pattern" if options.pattern else "ban" if options.ban else None,
            )
        places = ", ".join(str(p + 1) for p, f in enumerate(self.firsts) if f in self._scarce)
        return self._conflict(
            f"--strict-tones leaves too few characters for positions {places}, given the repeats "
            "of rule 3. Leave out --strict-tones",
            "strict_tones",
        )

    def _fixed_characters(
        self, options: CoupletSearch, banned: str, tones: dict[int, str]
    ) -> dict[int, str]:
        line = self.line
        pattern = "?" * len(line) if options.pattern is None else unspaced(options.pattern)
        if len(pattern) != len(line):
            raise self._conflict(
                f"--pattern has {len(pattern)} characters and rule 1 needs {len(line)}. "
                "Put ? at each free place"
            )
        fixed = {position: mark for position, mark in enumerate(line) if is_punctuation(mark)}
        answers: dict[str, str] = {}
        for position, (above, character) in enumerate(zip(line, pattern, strict=True)):
            if character in _FREE:
                continue
            puts = f"--pattern puts {character} at position {position + 1}"
            if is_punctuation(character) != is_punctuation(above):
                raise self._conflict(f"{puts}, but rule 2 keeps punctuation in the same places")
            if is_punctuation(character):
                fixed[position] = character
            elif character in line:
                raise self._conflict(f"{puts}, but rule 4 forbids the upper line's characters")
            elif answers.setdefault(above, character) != character:
                raise self._conflict(f"{puts}, but rule 3 needs {answers[above]} repeated there")
            elif [*answers.values()].count(character) > 1:
                raise self._conflict(f"{puts} again, but rule 3 allows no repeat there")
        fixed |= {position: answers[c] for position, c in enumerate(line) if c in answers}
        for position, character in fixed.items():
            needs = f"position {position + 1} must be {character}"
            if character in banned:
                raise self._conflict(f"{needs}, by --pattern or rule 2, but --ban forbids it")
            if (
                options.strict_tones
                and position in tones
                and _misfit(character, tones[position]) == 1
            ):
                raise self._conflict(
                    f"by --pattern {needs}, but --strict-tones needs {tones[position]} there"
                )
        return fixed

    def apply(self, gains: Floats, prefixes: Ids) -> None:
        position, rows = prefixes.shape[1], np.arange(len(prefixes))
        if position in self.costs:
            gains -= self.costs[position]
            gains[rows[:, None], prefixes] = -np.inf
            if later := {p: ids for p, ids in self._scarce.items() if p > position}:
                for row, used in enumerate(prefixes.tolist()):
                    gains[row, _needed_by(later, used)] = -np.inf
            return
        if position == len(self.line):
            only: int | Ids = END
        elif position in self.fixed:
            only = self._fixed_ids[position]
        else:
            only = prefixes[:, self.firsts[position]]
        kept = gains[rows, only]
        gains[:] = -np.inf
        gains[rows, only] = kept

    def text(self, tokens: Sequence[int]) -> str:
        return "".join(self.fixed.get(p) or self._vocabulary[t] for p, t in enumerate(tokens))

    def discourage(self, tokens: Sequence[int]) -> None:
        """Make later searches pay for writing this answer's characters in the same places."""
        for position, cost in self.costs.items():
            cost[tokens[position]] += _SAME_AGAIN


@dataclass(frozen=True)
class FormRules:
    forms: Sequence[Form]

    def apply(self, gains: Floats, owners: Ids, prefixes: Ids) -> None:
        starts = np.flatnonzero(np.diff(owners, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(owners)], strict=True):
            self.forms[owners[start]].apply(gains[start:stop], prefixes[start:stop])


def _assign(choices: dict[int, list[int]], used: Iterable[int]) -> dict[int, int] | None:
    """Give each place a different unused id, as {id: place}, by augmenting paths."""
    holders: dict[int, int] = {}

    def seat(place: int, tried: set[int]) -> bool:
        for token in sorted(choices[place], key=holders.__contains__):
            if token not in tried:
                tried.add(token)
                if token not in holders or seat(holders[token], tried):
                    holders[token] = place
                    return True
        return False

    return holders if all(seat(place, set(used)) for place in choices) else None


def _needed_by(choices: dict[int, list[int]], used: list[int]) -> list[int]:
    """The ids that later places cannot do without."""
    holders, taken = _assign(choices, used) or {}, set(used)
    # A place can give up its id if it can move to a spare one, or to one that is given up in turn.
    needed = dict(holders)
    while spared := [
        token
        for token, place in needed.items()
        if any(other not in needed and other not in taken for other in choices[place])
    ]:
        for token in spared:
            del needed[token]
    return list(needed)
