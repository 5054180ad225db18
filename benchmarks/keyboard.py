"""Measures the English words model as a keyboard: accuracy, typos, learning, privacy and speed."""

import random
import re
from collections import Counter
from collections.abc import Container
from statistics import fmean
from typing import NamedTuple

import numpy as np

import seqling
from benchmarks.harness import Bench, seconds_of
from benchmarks.language import word_figures
from benchmarks.models import ENGLISH, english_model
from benchmarks.presage_peer import Presage
from seqling.ids import END
from seqling.jobs.base.model import runtime_of
from seqling.jobs.words.evaluate.evaluation import measure, read_sentences
from seqling.jobs.words.evaluate.typist import Typist
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.options import OPTIONS
from seqling.jobs.words.runtime import WordsRuntime
from seqling.reading.inputs import Inputs

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_MIN_WORDS_OF_A_LONG_SENTENCE = 8


def holmes_sentences(model: "seqling.WordsModel", bench: Bench) -> list[str]:
    """Return the sentences of the novel, split as the model's `evaluate` would split them."""
    novel = Inputs(bench.file("holmes", "text"))
    return read_sentences(runtime_of(model), novel, OPTIONS.parse("evaluate", {}))


def english(bench: Bench) -> None:
    """Measure the suggestions and the size of the model, after three minutes."""
    path, _ = bench.train("words", ENGLISH, "--time", "3m")
    model = seqling.load(path)
    figures = model.evaluate(bench.lines(ENGLISH, "test"))
    print("  mix:", word_figures(figures), model.contents.text.ngram_weight)
    bench.report("top-3", figures["top3"], at_least=41.5)
    bench.report("keystrokes saved", figures["keystroke_savings"], at_least=59.5)
    bench.report("model file, MB", path.stat().st_size / 1e6, at_most=20)


def english_public(bench: Bench) -> None:
    """Measure the suggestions after three minutes, with --public."""
    path, _ = bench.train("words", ENGLISH, "--time", "3m", "--public", tag="-public")
    figures = bench.test_figures(path, ENGLISH)
    print("  mix:", word_figures(figures))
    bench.report("top-3", figures["top3"], at_least=42.5)


def presage(bench: Bench) -> None:
    """Compare the suggestions with those of presage, trained on the same text."""
    model = seqling.load(english_model(bench))
    test_lines = bench.lines(ENGLISH, "test")[:300]
    peer = Presage(bench.lines(ENGLISH, "train"), bench.scratch)
    typist = Typist(model.contents.text)
    for line in test_lines:
        typist.type(line, model.contents.text.tokenizer.tokenize(line), peer.suggest)
    presage_figures = typist.figures()
    seqling_figures = model.evaluate(test_lines)
    for name in ("top3", "keystroke_savings"):
        bench.report(f"{name}: presage", presage_figures[name])
        bench.report(f"{name}: seqling", seqling_figures[name], at_least=presage_figures[name])


class _Typo(NamedTuple):
    context: str  # The text before the word.
    typed: str
    intended: str


def _with_one_slip(word: str, rng: random.Random) -> str:
    """Return the word as it is typed with one slip of a finger."""
    position = rng.randrange(len(word) - 1)
    before, key, after = word[:position], word[position], word[position + 1 :]
    row = next(row for row in _KEY_ROWS if key in row)
    neighbour = rng.choice([other for other in row if abs(row.index(other) - row.index(key)) == 1])
    missed = after
    doubled = key + key + after
    swapped = after[0] + key + after[1:]
    replaced = neighbour + after
    inserted = key + neighbour + after
    return before + rng.choice([missed, doubled, swapped, replaced, inserted])


def _simulated_typos(lines: list[str], vocabulary: Container[str]) -> list[_Typo]:
    """Return a typo in one known word of each line, where the line has such a word."""
    rng = random.Random(0)
    typos = []
    for line in lines:
        words = re.finditer(r"(?<![\w'])[a-z]{3,}(?![\w'])", line)
        known_words = [word for word in words if word[0] in vocabulary]
        if not known_words:
            continue
        word = rng.choice(known_words)
        typed = _with_one_slip(word[0], rng)
        if typed != word[0]:
            typos.append(_Typo(line[: word.start()], typed, word[0]))
    return typos


def _real_typos(bench: Bench, vocabulary: Container[str]) -> list[_Typo]:
    """Return the test set's misspellings of known words. They have no context."""
    typos = [
        _Typo("", typed.lower(), intended.lower())
        for typed, intended in bench.pairs("misspellings", "test")
    ]
    return [typo for typo in typos if typo.intended in vocabulary and typo.typed != typo.intended]


def typos(bench: Bench) -> None:
    """Compare the correction of typos with SymSpell's, on the words that both know."""
    from symspellpy import SymSpell, Verbosity

    model = seqling.load(english_model(bench))
    symspell = SymSpell()
    counts = Counter(re.findall(r"[a-z']+", "\n".join(bench.lines(ENGLISH, "train")).lower()))
    for word in counts.keys() & model.contents.target_symbols:
        symspell.create_dictionary_entry(word, counts[word])

    def seqling_corrects(typo: _Typo) -> bool:
        suggestions = model.suggest(typo.context + typo.typed)
        return bool(suggestions) and suggestions[0].text.lower() == typo.intended

    def symspell_corrects(typo: _Typo) -> bool:
        suggestions = symspell.lookup(typo.typed, Verbosity.TOP)
        return [suggestion.term for suggestion in suggestions] == [typo.intended]

    def compare(name: str, cases: list[_Typo], max_ratio: float) -> None:
        seqling_error = 100 * fmean(not seqling_corrects(typo) for typo in cases)
        symspell_error = 100 * fmean(not symspell_corrects(typo) for typo in cases)
        bench.report(f"{name}, {len(cases):,} words: first suggestion wrong, %", seqling_error)
        label = f"  over SymSpell's {symspell_error:.1f}%"
        bench.report(label, seqling_error / symspell_error, at_most=max_ratio)

    simulated = _simulated_typos(bench.lines(ENGLISH, "test"), symspell.words)
    compare("one simulated slip", simulated, max_ratio=0.4)
    compare("misspellings", _real_typos(bench, symspell.words), max_ratio=0.7)


def personal(bench: Bench) -> None:
    """Measure how the model adapts to a novel: by a personal layer, and by fine-tuning."""
    model = seqling.load(english_model(bench))
    novel = holmes_sentences(model, bench)
    keyboard = Keyboard(runtime_of(model))
    savings_alone = measure(keyboard, novel)["keystroke_savings"]
    savings_with_layer = measure(keyboard, novel, model.personal())["keystroke_savings"]
    label = f"keystrokes saved on a novel as you go, over {savings_alone:.1f} alone"
    bench.report(label, savings_with_layer - savings_alone, at_least=8.5)
    _report_layer_times(bench, model, novel)
    _report_fine_tuning(bench, model, novel)


def _report_layer_times(bench: Bench, model: "seqling.WordsModel", novel: list[str]) -> None:
    layer = model.personal()
    layer.learn_sentences(novel[:1000])
    times = []
    for sentence in novel[1000:1060]:
        times += [seconds_of(layer.suggest, sentence[:length]) for length in range(len(sentence))]
        layer.learn(sentence)
    label = "one suggestion with the layer, 99th percentile, ms"
    bench.report(label, 1000 * np.percentile(times, 99), at_most=5)

    sentences = novel[2000:3000]
    word_count = sum(len(sentence.split()) for sentence in sentences)
    seconds = seconds_of(layer.learn_sentences, sentences)
    bench.report("learning a word, µs", 1e6 * seconds / word_count)


def _report_fine_tuning(bench: Bench, model: "seqling.WordsModel", novel: list[str]) -> None:
    fine_tuned = seqling.train("words", novel[:200], from_model=model, time="20s")
    test_lines = bench.lines(ENGLISH, "test")[:1000]
    before = model.evaluate(test_lines)["top3"]
    after = fine_tuned.evaluate(test_lines)["top3"]
    bench.report(f"--from on 200 sentences: top-3 lost of {before:.1f}", before - after, at_most=1)

    before = measure(Keyboard(runtime_of(model)), novel[200:400])["top3"]
    after = measure(Keyboard(runtime_of(fine_tuned)), novel[200:400])["top3"]
    bench.report(f"  gained on the next 200, over {before:.1f}", after - before)


def _has_every_ngram(runtime: WordsRuntime, sentence: str) -> bool:
    """Return whether the tables hold every 4-gram of a sentence, as a walk to rebuild it needs."""
    ngram = runtime.ngram
    ids = np.array([END, *runtime.encode(runtime.text.tokenizer.tokenize(sentence)), END])
    nodes = ids  # The trie's node for the n-gram that starts at each position, or -1 if absent.
    for context_length, level in enumerate(ngram.levels, 1):
        parents = nodes[:-1]
        keys = parents * len(ngram.unigram) + ids[context_length:]
        nodes = level.find(np.where(parents < 0, -1, keys))
    return bool((nodes >= 0).all())


def _completes_greedily(model: "seqling.WordsModel", sentence: str) -> bool:
    """Return whether greedy generation from the first half of a sentence writes the rest."""
    words = sentence.split()
    first_half = " ".join(words[: len(words) // 2])
    return model.generate(first_half, temperature=0) == sentence


def _long_sentences(lines: list[str]) -> list[str]:
    return [line for line in lines if len(line.split()) >= _MIN_WORDS_OF_A_LONG_SENTENCE]


def privacy(bench: Bench) -> None:
    """Measure how many long training sentences can be recovered from a model of a small text."""
    lines = bench.lines(ENGLISH, "train")
    training_lines = lines[:3000]
    dev_lines = bench.lines(ENGLISH, "dev")[:300]
    model = seqling.train("words", training_lines, dev=dev_lines, time="20s")
    runtime = runtime_of(model)
    seen = _long_sentences(training_lines)
    unseen = _long_sentences(lines[3000:4000])

    rebuilt = 100 * fmean(_has_every_ngram(runtime, sentence) for sentence in seen)
    bench.report(f"of {len(seen)} long sentences, % that a walk can rebuild", rebuilt, at_most=1)
    unseen_completed = 100 * fmean(_completes_greedily(model, sentence) for sentence in unseen)
    label = f"% of {len(unseen)} held-out ones that greedy writing completes"
    bench.report(label, unseen_completed)
    seen_completed = 100 * fmean(_completes_greedily(model, sentence) for sentence in seen)
    bench.report("% of those trained on", seen_completed, at_most=unseen_completed + 0.5)


ROWS = {
    "english": english,
    "english-public": english_public,
    "presage": presage,
    "typos": typos,
    "personal": personal,
    "privacy": privacy,
}
