"""A made-up language with a treebank, in which a tagger needs endings, context and capitals."""

import random
from typing import NamedTuple

from helpers import random_strings

STEMS = random_strings(400, seed=3, alphabet="bdgklmnprtaeiou", lengths=(4, 6))
NAMES = [stem.title() for stem in random_strings(200, seed=4, alphabet="fhjvwzaeo", lengths=(4, 6))]


class Row(NamedTuple):
    word: str
    lemma: str
    upos: str
    feats: str = "_"
    entity: str = "O"
    space_after: bool = True


def _noun_phrase(rng, stems, names):
    stem = rng.choice(stems)
    kind = rng.random()
    if kind < 0.3:
        first, last = rng.sample(names, 2)
        title = [Row("Dr.", "Dr.", "NOUN")] if kind < 0.1 else []
        return [
            *title,
            Row(first, first, "PROPN", entity="B-PER"),
            Row(last, last, "PROPN", entity="I-PER"),
        ]
    if kind < 0.45:
        return [Row("l'", "le", "DET", space_after=False), Row(stem, stem, "NOUN", "Number=Sing")]
    if kind < 0.7:
        return [Row("le", "le", "DET"), Row(stem + "xy", stem, "NOUN", "Number=Plur|Style=Old")]
    return [Row("le", "le", "DET"), Row(stem, stem, "NOUN", "Number=Sing")]


def sentences(count, seed=0, is_new=False):
    """Return sentences as lists of rows. New ones have stems and names that the others lack."""
    rng = random.Random(seed)
    stems, names = (STEMS[300:], NAMES[150:]) if is_new else (STEMS[:300], NAMES[:150])
    results = []
    for _ in range(count):
        stem, place = rng.choice(stems), rng.choice(names)
        # A bare stem is a verb here, and a noun after an article.
        verb = rng.choice(
            [Row(stem, stem, "VERB"), Row("zu" + stem + "ch", stem, "VERB", "Tense=Past")]
        )
        rows = [*_noun_phrase(rng, stems, names), verb, *_noun_phrase(rng, stems, names)]
        if rng.random() < 0.4:
            rows += [Row("in", "in", "ADP"), Row(place, place, "PROPN", entity="B-LOC")]
        if rng.random() < 0.3:
            rows += [
                Row("de", "de", "ADP"),
                Row("le", "le", "DET"),
                Row(stem, stem, "NOUN", "Number=Sing"),
            ]
        rows[-1] = rows[-1]._replace(space_after=False)
        results.append([*rows, Row(".", ".", "PUNCT")])
    return results


def text_of(rows):
    """Return a sentence as it is written, with `de le` contracted."""
    return (
        "".join(row.word + " " * row.space_after for row in rows).strip().replace(" de le ", " du ")
    )


def as_conllu(data):
    lines = []
    for number, rows in enumerate(data, 1):
        lines += [f"# sent_id = {number}", f"# text = {text_of(rows)}"]
        for index, row in enumerate(rows, 1):
            if row.word == "de":
                lines.append(f"{index}-{index + 1}\tdu" + "\t_" * 8)
            head = ["0", "root"] if index == 1 else ["1", "dep"]
            misc = "_" if row.space_after else "SpaceAfter=No"
            lines.append(
                "\t".join(
                    [str(index), row.word, row.lemma, row.upos, "_", row.feats, *head, "_", misc]
                )
            )
        lines.append("")
    return "\n".join(lines) + "\n"


def as_columns(data, fields=("word", "entity"), separator=" "):
    blocks = (
        "".join(separator.join(getattr(row, name) for name in fields) + "\n" for row in rows)
        for rows in data
    )
    return "\n".join(blocks)


def as_lists(data, field="upos"):
    return [([row.word for row in rows], [getattr(row, field) for row in rows]) for rows in data]
