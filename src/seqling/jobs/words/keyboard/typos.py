"""The error model of a noisy channel spelling corrector (Kernighan, Church and Gale 1990).

Each kind of typo has a cost in nats, which stands for its negative log-probability.
"""

from itertools import accumulate, pairwise

from rapidfuzz.distance import Postfix, Prefix

MARKS_COST = 1.5  # The accents or apostrophes differ, as in "dont".
DOUBLING_COST = 3.5  # A double letter is typed once.
OMISSION_COST = 4.5  # A letter is left out, or is typed twice.
SWAP_COST = 4.5  # Two letters change places.
NEAR_SUBSTITUTION_COST = 5.5  # The wrong letter is on a neighbouring key, or sounds alike.
_NEAR_INSERTION_COST = NEAR_SUBSTITUTION_COST + 0.5  # A stray vowel or neighbouring key.
INSERTION_COST = 7.5  # Any other stray letter.
SUBSTITUTION_COST = 8.5  # Any other wrong letter.
FIRST_LETTER_COST = 2.0  # Added if the first letter is wrong.
UNFINISHED_COST = 3.5  # Added if the word is also not finished.
SOUND_ALIKE_FACTOR = 0.7  # The share of its cost that a word pays if it sounds like the typed one.

# The rows of keys on English, Russian, Greek and Korean keyboards.
_LAYOUTS = (
    ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    (" σερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"),
    ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ", "ㅁㄴㅇㄹㅎㅗㅓㅏㅣ", "ㅋㅌㅊㅍㅠㅜㅡ"),
)
_SOUND_GROUPS = ("aeiouy", "cs", "ckq", "sz", "gj", "fv", "dt", "bp", "mn", "аоеия", "ιηυ", "οω")


def _neighbouring_keys() -> set[str]:
    pairs = set()
    for rows in _LAYOUTS:
        for row, row_below in pairwise([*rows, ""]):
            for column, key in enumerate(row):
                key_to_right = row[column + 1 : column + 2]
                keys_below = row_below[max(column - 1, 0) : column + 1]  # The rows are staggered.
                for neighbour in key_to_right + keys_below:
                    pairs |= {key + neighbour, neighbour + key}
    return pairs


# Pairs of letters, each as a string of two and in both orders.
NEIGHBOURING_KEYS = _neighbouring_keys()
SIMILAR_SOUNDS = {first + second for group in _SOUND_GROUPS for first in group for second in group}
_CONFUSABLE = NEIGHBOURING_KEYS | SIMILAR_SOUNDS


def typo_cost(typed_word: str, meant_word: str) -> float:
    """Return the cost of the cheapest typos that turn one word into the other.

    This is a weighted edit distance, in which a swap of two letters is one edit.
    """
    # What the words share costs nothing. The first and last letter of each part are only context.
    typed, meant = _differing_parts(typed_word, meant_word)
    omission_costs = [0.0, *(_omission_cost(meant, j) for j in range(1, len(meant) - 1))]

    # In row i, item j is the cost of typing letters 1 to i for letters 1 to j of `meant`.
    previous = before_previous = list(accumulate(omission_costs))
    for i in range(1, len(typed) - 1):
        insertion_cost = _insertion_cost(typed, i)
        row = [previous[0] + insertion_cost]
        for j in range(1, len(meant) - 1):
            if typed[i] == meant[j]:
                substitution_cost = 0.0
            elif typed[i] + meant[j] in _CONFUSABLE:
                substitution_cost = NEAR_SUBSTITUTION_COST
            else:
                substitution_cost = SUBSTITUTION_COST
            best = min(
                previous[j - 1] + substitution_cost,
                previous[j] + insertion_cost,
                row[j - 1] + omission_costs[j],
            )
            if i > 1 and j > 1 and typed[i] == meant[j - 1] and typed[i - 1] == meant[j]:
                best = min(best, before_previous[j - 2] + SWAP_COST)
            row.append(best)
        before_previous, previous = previous, row

    cost = previous[-1]
    return cost if typed_word[0] == meant_word[0] else cost + FIRST_LETTER_COST


def _differing_parts(typed: str, meant: str) -> list[str]:
    """Return the stretch of each word in which the two differ.

    Each keeps one more letter at either end, to show doubling. At a word's edge, that is a space.
    """
    prefix_length = Prefix.similarity(typed, meant)
    suffix_length = Postfix.similarity(typed[prefix_length:], meant[prefix_length:])
    return [f" {word} "[prefix_length : len(word) + 2 - suffix_length] for word in (typed, meant)]


def _omission_cost(meant: str, j: int) -> float:
    """Return the cost of leaving out letter j of the word that was meant."""
    is_doubled = meant[j] in (meant[j - 1], meant[j + 1])
    return DOUBLING_COST if is_doubled else OMISSION_COST


def _insertion_cost(typed: str, i: int) -> float:
    """Return the cost of typing letter i where none was meant."""
    before, letter, after = typed[i - 1], typed[i], typed[i + 1]
    if letter in (before, after):
        return OMISSION_COST
    is_neighbour = letter + before in NEIGHBOURING_KEYS or letter + after in NEIGHBOURING_KEYS
    return _NEAR_INSERTION_COST if is_neighbour or letter in "aeiou" else INSERTION_COST
