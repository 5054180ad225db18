"""The English words model as a keyboard: accuracy, typos, learning, privacy and speed."""

import random
import re
from collections import Counter
from statistics import fmean

import numpy as np

import seqling
from benchmarks.harness import Bench, seconds_of
from benchmarks.presage_peer import presage_bar
from seqling.ids import END
from seqling.jobs.table import runtime_of
from seqling.jobs.words.evaluate.evaluation import measure, read_sentences
from seqling.jobs.words.evaluate.typist import Typist
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.options import OPTIONS
from seqling.reading.inputs import Inputs
from seqling.reading.lines import read_lines

_NAME = "tatoeba/en"
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_FIGURES = ("perplexity", "unknown_rate", "top1", "top3", "keystroke_savings")


def _lines(bench: Bench, split: str) -> list[str]:
    return read_lines(bench.file(_NAME, split))[0]


def _model(bench: Bench) -> "seqling.WordsModel":
    if not (path := bench.scratch / "tatoeba-en.seqling").exists():
        bench.train("words", _NAME, "--time", "3m")
    return seqling.load(path)


def holmes_sentences(model: "seqling.WordsModel", bench: Bench) -> list[str]:
    novel = Inputs(bench.file("holmes", "text"))
    return read_sentences(runtime_of(model.contents), novel, OPTIONS.parse("evaluate", {}))


def english(bench: Bench) -> None:
    path, _ = bench.train("words", _NAME, "--time", "3m")
    model, test = seqling.load(path), _lines(bench, "test")
    found = model.evaluate(test)
    print(
        "  mix:", {key: round(found[key], 2) for key in _FIGURES}, model.contents.text.ngram_weight
    )
    bench.report("top-3", found["top3"], least=42.3)
    bench.report("keystrokes saved", found["keystroke_savings"], least=59.5)
    bench.report("model file, MB", path.stat().st_size / 1e6, most=20)


def presage(bench: Bench) -> None:
    model, test = _model(bench), _lines(bench, "test")[:300]
    bar, typist = presage_bar(_lines(bench, "train"), bench.scratch), Typist(model.contents.text)
    for line in test:
        typist.type(line, model.contents.text.splitter.tokenize(line), bar)
    ours, theirs = model.evaluate(test), typist.figures()
    for name in ("top3", "keystroke_savings"):
        bench.report(f"{name}: presage", theirs[name])
        bench.report(f"{name}: seqling", ours[name], least=theirs[name])


def _slipped(word: str, rng: random.Random) -> str:
    """One key missed, doubled, swapped with the next, or hit beside or instead of the right one."""
    at = rng.randrange(len(word) - 1)
    row = next(row for row in _KEY_ROWS if word[at] in row)
    beside = rng.choice([key for key in row if abs(row.index(key) - row.index(word[at])) == 1])
    here, rest = word[at], word[at + 1 :]
    ends = rest, here + here + rest, rest[0] + here + rest[1:], beside + rest, here + beside + rest
    return word[:at] + rng.choice(ends)


def typos(bench: Bench) -> None:
    from symspellpy import SymSpell, Verbosity

    model, speller, rng = _model(bench), SymSpell(), random.Random(0)
    counts = Counter(re.findall(r"[a-z']+", "\n".join(_lines(bench, "train")).lower()))
    for word in counts.keys() & model.contents.target_symbols:
        speller.create_dictionary_entry(word, counts[word])
    slips = []
    for line in _lines(bench, "test"):
        words = [
            own
            for own in re.finditer(r"(?<![\w'])[a-z]{3,}(?![\w'])", line)
            if own[0] in speller.words
        ]
        if words and (typed := _slipped((word := rng.choice(words))[0], rng)) != word[0]:
            slips.append((line[: word.start()], typed, word[0]))
    pairs = ((wrong.lower(), right.lower()) for wrong, right in bench.pairs("misspellings", "test"))
    real = [
        ("", wrong, right) for wrong, right in pairs if right in speller.words and wrong != right
    ]
    for name, cases, most in (("one simulated slip", slips, 0.4), ("misspellings", real, 0.7)):
        ours = fmean([s.text.lower() for s in model.suggest(a + b)[:1]] != [c] for a, b, c in cases)
        theirs = fmean(
            [s.term for s in speller.lookup(b, Verbosity.TOP)] != [c] for _, b, c in cases
        )
        bench.report(f"{name}, {len(cases):,} words: first suggestion wrong, %", 100 * ours)
        bench.report(f"  over SymSpell's {100 * theirs:.1f}%", ours / theirs, most=most)


def personal(bench: Bench) -> None:
    model = _model(bench)
    novel, test = holmes_sentences(model, bench), _lines(bench, "test")[:1000]
    keyboard = Keyboard(runtime_of(model.contents))
    alone = measure(keyboard, novel)["keystroke_savings"]
    learning = measure(keyboard, novel, model.personal())["keystroke_savings"]
    bench.report(
        f"keystrokes saved on a novel as you go, over {alone:.1f} alone", learning - alone, least=10
    )
    times, layer = [], model.personal()
    layer.learn_sentences(novel[:1000])
    for line in novel[1000:1060]:
        times += [seconds_of(layer.suggest, line[:length]) for length in range(len(line))]
        layer.learn(line)
    bench.report(
        "one suggestion with the layer, 99th percentile, ms",
        1000 * np.percentile(times, 99),
        most=5,
    )
    words = sum(len(line.split()) for line in novel[2000:3000])
    bench.report(
        "learning a word, µs", 1e6 * seconds_of(layer.learn_sentences, novel[2000:3000]) / words
    )

    continued = seqling.train("words", novel[:200], from_model=model, time="20s")
    before, after = (own.evaluate(test)["top3"] for own in (model, continued))
    bench.report(f"--from on 200 sentences: top-3 lost of {before:.1f}", before - after, most=1)
    before, after = (
        measure(Keyboard(runtime_of(own.contents)), novel[200:400])["top3"]
        for own in (model, continued)
    )
    bench.report(f"  gained on the next 200, over {before:.1f}", after - before)


def privacy(bench: Bench) -> None:
    lines = _lines(bench, "train")[:4000]
    model = seqling.train("words", lines[:3000], dev=_lines(bench, "dev")[:300], time="20s")
    runtime = runtime_of(model.contents)
    ngram, tokenize = runtime.ngram, model.contents.text.splitter.tokenize

    def can_be_walked(line: str) -> bool:
        """Whether the tables hold each of its 4-grams, as any walk over them needs."""
        ids = np.array([END, *runtime.encode(tokenize(line)), END])
        nodes = ids
        for length, level in enumerate(ngram.levels, 1):
            nodes = level.find(
                np.where(nodes[:-1] < 0, -1, nodes[:-1] * len(ngram.unigram) + ids[length:])
            )
        return bool((nodes >= 0).all())

    def is_completed(line: str) -> bool:
        words = line.split()
        return model.generate(" ".join(words[: len(words) // 2]), temperature=0) == line

    planted, held = (
        [own for own in part if len(own.split()) >= 8] for part in (lines[:3000], lines[3000:])
    )
    bench.report(
        f"of {len(planted)} long sentences, % that a walk can rebuild",
        100 * fmean(map(can_be_walked, planted)),
        most=1,
    )
    unseen = 100 * fmean(map(is_completed, held))
    bench.report(f"% of {len(held)} held-out ones that greedy writing completes", unseen)
    bench.report(
        "% of those trained on", 100 * fmean(map(is_completed, planted)), most=unseen + 0.5
    )


ROWS = {row.__name__: row for row in (english, presage, typos, personal, privacy)}
