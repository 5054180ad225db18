"""A lexicographer's work on French: running text, a corpus, reviewing and corrections."""

import random
from pathlib import Path

import seqling as library
from benchmarks.harness import Bench, seqling

_NAME = "g2p-2021/fre"


def _french(bench: Bench) -> Path:
    path = bench.scratch / "g2p-2021-fre-1m-0.seqling"
    return path if path.exists() else bench.train("pairs", _NAME, "--time", "1m", tag="-1m-0")[0]


def _saved(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def running_text(bench: Bench) -> None:
    path, rng = _french(bench), random.Random(0)
    model, test = library.load(path), [word for word, _ in bench.pairs(_NAME, "test")]

    def sentences(words: list[str]) -> list[str]:
        return [
            f"{words[n].capitalize()}, {' '.join(words[n + 1 : n + 10])} !"
            for n in range(0, len(words), 10)
        ]

    found = [w.answer for own in model.predict(sentences(test)) for w in own.words if w.answer]
    changed = sum(a != b for a, b in zip(found, model.predict(test), strict=True))
    bench.report("words in sentences whose answer is not their own", changed, most=0)

    words = [word for word, _ in bench.pairs(_NAME, "train")] + test
    used = rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=100_000)
    text, distinct = (
        seqling("predict", path, "--input", _saved(bench.scratch / "text.txt", lines)).seconds
        for lines in (sentences(used), sorted(set(used)))
    )
    bench.report(
        f"100,000 words, over their distinct ones' {distinct:.1f} s", text / distinct, most=1.5
    )
    corpus, peaks = bench.scratch / "corpus.txt", []
    for copies in (12, 120):
        with corpus.open("w", encoding="utf-8") as file:
            file.writelines(["\n".join([*sentences(used), ""])] * copies)
        run = seqling("lexicon", path, corpus, "-o", bench.scratch / "new.tsv")
        bench.report(f"lexicon of {corpus.stat().st_size / 1e6:.0f} MB, s", run.seconds)
        peaks.append(run.megabytes)
    bench.report(
        f"  its memory over the smaller one's {peaks[0]:.0f} MB", peaks[1] / peaks[0], most=1.2
    )


def review(bench: Bench) -> None:
    """One phone in each of 80 training rows is replaced by another."""
    pairs, rng = bench.pairs(_NAME, "train"), random.Random(0)
    phones = sorted({phone for _, target in pairs for phone in target.split()})
    for row in (planted := rng.sample(range(len(pairs)), 80)):
        own = pairs[row][1].split()
        at = rng.randrange(len(own))
        own[at] = rng.choice([phone for phone in phones if phone != own[at]])
        pairs[row] = pairs[row][0], " ".join(own)
    model = library.train("pairs", pairs, dev=bench.file(_NAME, "dev"), time="1m")
    listed = {(own.source, own.target) for own in model.review(pairs)[:160]}
    bench.report("of 80, in the first 160", sum(pairs[row] in listed for row in planted), least=70)


def corrections(bench: Bench) -> None:
    model, dev = library.load(_french(bench)), bench.pairs(_NAME, "dev")
    answers = model.predict([word for word, _ in dev])
    wrong = [pair for pair, answer in zip(dev, answers, strict=True) if answer != pair[1]][:30]
    corrected = library.train("pairs", wrong, from_model=model, time="10s")
    found = corrected.evaluate(bench.file(_NAME, "test"), against=model)["against"]
    bench.report("change in test WER after 30 corrections", found["difference"], most=1)
    bench.report("corrections not learnt, %", corrected.evaluate(wrong)["wer"], most=0)
    italian = random.Random(0).sample(bench.pairs("g2p-2021/ita", "train"), 100)
    alone, moved = (
        library.train("pairs", italian, from_model=base, time="10s").evaluate(
            bench.file("g2p-2021/ita", "test")
        )["wer"]
        for base in (None, model)
    )
    bench.report(
        f"100 Italian words: points gained from French, on {alone:.0f}", alone - moved, least=14
    )


ROWS = {"running-text": running_text, "review": review, "corrections": corrections}
