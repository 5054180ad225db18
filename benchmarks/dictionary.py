"""Measures a lexicographer's work on French: running text, a corpus, reviewing and corrections."""

import random
from pathlib import Path

import seqling
from benchmarks.harness import Bench, run_seqling, write_lines
from benchmarks.models import FRENCH, french_model

_WORDS_PER_SENTENCE = 10


def _as_sentences(words: list[str]) -> list[str]:
    """Join the words into sentences, each with a capital, a comma and an exclamation mark."""
    sentences = []
    for start in range(0, len(words), _WORDS_PER_SENTENCE):
        first, *rest = words[start : start + _WORDS_PER_SENTENCE]
        sentences.append(f"{first.capitalize()}, {' '.join(rest)} !")
    return sentences


def running_text(bench: Bench) -> None:
    """Check that a word in a sentence gets its usual answer, and measure the cost of a corpus."""
    path = french_model(bench)
    model = seqling.load(path)
    test_words = bench.sources(FRENCH, "test")
    in_sentences = [
        word.answer
        for sentence in model.predict(_as_sentences(test_words))
        for word in sentence.words
        if word.answer
    ]
    answers = zip(in_sentences, model.predict(test_words), strict=True)
    changed = sum(in_sentence != alone for in_sentence, alone in answers)
    bench.report("words in sentences whose answer is not their own", changed, at_most=0)

    vocabulary = bench.sources(FRENCH, "train") + test_words
    zipf_weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    words = random.Random(0).choices(vocabulary, zipf_weights, k=100_000)
    sentences = _as_sentences(words)

    def seconds_to_predict(lines: list[str]) -> float:
        input_file = write_lines(bench.scratch / "text.txt", lines)
        return run_seqling("predict", path, "--input", input_file).seconds

    text_seconds = seconds_to_predict(sentences)
    distinct_seconds = seconds_to_predict(sorted(set(words)))
    label = f"100,000 words, over their distinct ones' {distinct_seconds:.1f} s"
    bench.report(label, text_seconds / distinct_seconds, at_most=1.5)

    small_peak = _time_lexicon(bench, path, sentences * 12)
    large_peak = _time_lexicon(bench, path, sentences * 120)
    label = f"  its memory over the smaller one's {small_peak:.0f} MB"
    bench.report(label, large_peak / small_peak, at_most=1.2)


def _time_lexicon(bench: Bench, model_path: Path, lines: list[str]) -> float:
    """Report the time that `seqling lexicon` takes for a corpus. Return its peak memory in MB."""
    corpus = write_lines(bench.scratch / "corpus.txt", lines)
    run = run_seqling("lexicon", model_path, corpus, "-o", bench.scratch / "new.tsv")
    bench.report(f"lexicon of {corpus.stat().st_size / 1e6:.0f} MB, s", run.seconds)
    return run.megabytes


def review(bench: Bench) -> None:
    """Plant a wrong phone in 80 training rows, and count those that `review` lists near the top."""
    rng = random.Random(0)
    pairs = bench.pairs(FRENCH, "train")
    inventory = sorted({phone for _, target in pairs for phone in target.split()})
    planted_rows = rng.sample(range(len(pairs)), 80)
    for row in planted_rows:
        word, target = pairs[row]
        phones = target.split()
        position = rng.randrange(len(phones))
        phones[position] = rng.choice([phone for phone in inventory if phone != phones[position]])
        pairs[row] = word, " ".join(phones)

    model = seqling.train("pairs", pairs, dev=bench.file(FRENCH, "dev"), time="1m")
    most_doubted = {(entry.source, entry.target) for entry in model.review(pairs)[:160]}
    caught = sum(pairs[row] in most_doubted for row in planted_rows)
    bench.report("of 80, in the first 160", caught, at_least=70)


def corrections(bench: Bench) -> None:
    """Measure fine-tuning of the French model: on 30 corrections, and on 100 Italian words."""
    french = seqling.load(french_model(bench))
    dev_pairs = bench.pairs(FRENCH, "dev")
    answers = french.predict([word for word, _ in dev_pairs])
    mistaken_pairs = [
        (word, target)
        for (word, target), answer in zip(dev_pairs, answers, strict=True)
        if answer != target
    ][:30]
    corrected = seqling.train("pairs", mistaken_pairs, from_model=french, time="10s")
    comparison = corrected.evaluate(bench.file(FRENCH, "test"), against=french)["against"]
    bench.report("change in test WER after 30 corrections", comparison["difference"], at_most=1)
    bench.report("corrections not learnt, %", corrected.evaluate(mistaken_pairs)["wer"], at_most=0)

    italian_pairs = random.Random(0).sample(bench.pairs("g2p-2021/ita", "train"), 100)

    def italian_wer(base: "seqling.PairsModel | None") -> float:
        model = seqling.train("pairs", italian_pairs, from_model=base, time="10s")
        return model.evaluate(bench.file("g2p-2021/ita", "test"))["wer"]

    from_scratch = italian_wer(base=None)
    from_french = italian_wer(base=french)
    label = f"100 Italian words: points gained from French, on {from_scratch:.0f}"
    bench.report(label, from_scratch - from_french, at_least=14)


ROWS = {"running-text": running_text, "review": review, "corrections": corrections}
