"""Measures taggers: their accuracy, their splitting of raw text, and their speed beside peers."""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median

import numpy as np

import seqling
from benchmarks.harness import Bench, Measurement, run_command, run_seqling, write_lines

TREEBANKS = [f"treebanks/{name}" for name in ("afrikaans", "wolof", "hungarian")]
ENTITIES = [f"entities/{name}" for name in ("hausa", "luganda", "yoruba")]
_PEERS = [sys.executable, Path(__file__).with_name("tagging_peers.py")]
_TIMED_WORDS = 500_000
_TURNS = 3


def _minute_model(bench: Bench, dataset: str) -> Path:
    return bench.reuse_or_train("tags", dataset, "--time", "1m")


def _official_scores(bench: Bench, dataset: str, answer: str) -> dict[str, float]:
    """Return what the CoNLL 2018 script says of an answer to a treebank's test file."""
    from udtools import udeval

    path = bench.scratch / "answer.conllu"
    path.write_text(answer, encoding="utf-8")
    files = (udeval.load_conllu_file(str(file)) for file in (bench.file(dataset, "test"), path))
    return {name: 100 * score.f1 for name, score in udeval.evaluate(*files).items()}


def _seqeval_f1(bench: Bench, dataset: str, answer: str) -> float:
    from seqeval.metrics import f1_score

    def labels(text: str) -> list[list[str]]:
        blocks = text.strip().split("\n\n")
        return [[line.split()[-1] for line in block.split("\n") if line] for block in blocks]

    return 100 * f1_score(labels("\n".join(bench.lines(dataset, "test"))), labels(answer))


def _token_f1(model: "seqling.TagsModel", path: Path) -> float:
    """Return the F1 of the tokens that the model finds in each `text` line of a treebank."""
    import conllu

    right = total = 0
    for sentence in conllu.parse(path.read_text(encoding="utf-8")):
        text = sentence.metadata["text"]
        expected, end, last_contracted = set(), 0, 0
        for token in sentence:
            if isinstance(token["id"], tuple):
                last_contracted = token["id"][-1]
            elif token["id"] <= last_contracted:
                continue
            start = text.index(token["form"], end)
            end = start + len(token["form"])
            expected.add((start, end))
        found = {(word.start, word.end) for word in model.predict(text).words}
        right += 2 * len(found & expected)
        total += len(found) + len(expected)
    return 100 * right / total


def _confidence_gap(model: "seqling.TagsModel", path: Path) -> float:
    """Return the mean distance between confidence and accuracy, over ten equal bands of words."""
    import conllu

    columns = {name: lambda cells, place: cells[place] for name in ("feats", "lemma")}
    sentences = conllu.parse(path.read_text(encoding="utf-8"), field_parsers=columns)
    gold = [[token for token in tokens if isinstance(token["id"], int)] for tokens in sentences]
    answers = model.predict([[token["form"] for token in tokens] for tokens in gold])
    marks = sorted(
        (word.confidence, all(token[name] == label for name, label in word.labels.items()))
        for answer, tokens in zip(answers, gold, strict=True)
        for word, token in zip(answer.words, tokens, strict=True)
    )
    bands = np.array_split(np.array(marks), 10)
    return 100 * fmean(abs(band[:, 0].mean() - band[:, 1].mean()) for band in bands)


def treebanks(bench: Bench) -> None:
    """Measure the tags, features and lemmas of three languages, and the tokens of their text."""
    scores = []
    for dataset in TREEBANKS:
        path, test = _minute_model(bench, dataset), bench.file(dataset, "test")
        scores.append(
            _official_scores(bench, dataset, run_seqling("predict", path, "--input", test).stdout)
        )
        print(
            f"  {dataset}:",
            {name: round(scores[-1][name], 2) for name in ("UPOS", "UFeats", "Lemmas")},
        )
        model = seqling.load(path)
        bench.report("  token F1 from raw text", _token_f1(model, test), at_least=99)
        bench.report("  confidence gap", _confidence_gap(model, test), at_most=3)
    bench.report("mean of tags", fmean(score["UPOS"] for score in scores), at_least=95.9)
    bench.report("mean of lemmas", fmean(score["Lemmas"] for score in scores), at_least=96)


def entities(bench: Bench) -> None:
    """Measure the entities of three languages, beside CRFsuite's."""
    scores, peer_scores = [], []
    for dataset in ENTITIES:
        test = bench.file(dataset, "test")
        answer = run_seqling("predict", _minute_model(bench, dataset), "--input", test).stdout
        peer_answer = run_command(*_PEERS, "crfsuite", "predict", _crf(bench, dataset), test).stdout
        scores.append(_seqeval_f1(bench, dataset, answer))
        peer_scores.append(_seqeval_f1(bench, dataset, peer_answer))
        print(f"  {dataset}: F1 {scores[-1]:.2f}, and CRFsuite {peer_scores[-1]:.2f}")
    bench.report(
        f"mean F1, beside CRFsuite's {fmean(peer_scores):.2f}", fmean(scores), at_least=80.5
    )


def _crf(bench: Bench, dataset: str) -> Path:
    path = bench.model_path(dataset).with_suffix(".crf")
    if not path.exists():
        run_command(*_PEERS, "crfsuite", "train", path, bench.file(dataset, "train"))
    return path


def homographs(bench: Bench) -> None:
    """Measure the readings of English homographs, after two minutes."""
    path, _ = bench.train("tags", "homographs", "--time", "2m")
    figures = bench.test_figures(path, "homographs")
    label = f"readings right, beside {figures['baseline_accuracy']:.1f} for the commonest"
    bench.report(label, figures["accuracy"], at_least=95.5)


def _repeated(bench: Bench, dataset: str, is_word: Callable[[str], bool]) -> tuple[Path, int]:
    """Write all of a data set's sentences, as often as it takes. Return the file and its words."""
    lines = [
        line for split in ("test", "dev", "train") for line in (*bench.lines(dataset, split), "")
    ]
    lines = [line for line, before in zip(lines, ["", *lines], strict=False) if line or before]
    word_count = sum(map(is_word, lines))
    copies = math.ceil(_TIMED_WORDS / word_count)
    return write_lines(bench.scratch / "long-input", lines * copies), word_count * copies


def _report_speed(
    bench: Bench, peer: str, paths: tuple[Path, Path], long_input: tuple[Path, int], target: float
) -> None:
    """Let the two tools take turns on a long input, and report the ratio of their median speeds."""
    (model_path, peer_path), (path, word_count) = paths, long_input
    runs: dict[str, list[Measurement]] = {"seqling": [], peer: []}
    for _ in range(_TURNS):
        runs["seqling"].append(run_seqling("predict", model_path, "--input", path))
        runs[peer].append(run_command(*_PEERS, peer, "predict", peer_path, path))
    speeds = {tool: word_count / median(run.seconds for run in runs[tool]) for tool in runs}
    for tool, speed in speeds.items():
        print(f"  {tool}: {speed:,.0f} words a second, in {runs[tool][0].megabytes:.0f} MB")
    bench.report(f"speed over {peer}'s", speeds["seqling"] / speeds[peer], at_least=target)


def udpipe(bench: Bench) -> None:
    """Compare with UDPipe 1 on Hungarian: the time to its accuracy, and words a second."""
    dataset = TREEBANKS[-1]
    train, dev, test = (bench.file(dataset, split) for split in ("train", "dev", "test"))
    peer_path = bench.model_path(dataset).with_suffix(".udpipe")
    peer_run = run_command(*_PEERS, "udpipe", "train", peer_path, train, dev)

    def scores_of(label: str, answering: Measurement, training: Measurement) -> list[float]:
        scores = _official_scores(bench, dataset, answering.stdout)
        shown = [round(scores[name], 2) for name in ("UPOS", "UFeats", "Lemmas")]
        print(f"  {label}: tags, features and lemmas {shown} after {training.seconds:.1f} s")
        return shown

    peer_scores = scores_of(
        "UDPipe", run_command(*_PEERS, "udpipe", "predict", peer_path, test), peer_run
    )
    budget = peer_run.seconds / 40
    while True:  # The budget rises by a third at a time, until all three columns are as good.
        path, run = bench.train("tags", dataset, "--time", round(budget, 1), tag="-short")
        scores = scores_of(
            f"--time {budget:.1f}", run_seqling("predict", path, "--input", test), run
        )
        if all(np.greater_equal(scores, peer_scores)) or run.seconds > peer_run.seconds:
            break
        budget *= 4 / 3
    bench.report(
        "time to UDPipe's accuracy, over its time", run.seconds / peer_run.seconds, at_most=0.1
    )
    long_input = _repeated(bench, dataset, lambda line: line.partition("\t")[0].isdecimal())
    _report_speed(bench, "udpipe", (_minute_model(bench, dataset), peer_path), long_input, target=4)


def crfsuite(bench: Bench) -> None:
    """Compare words a second with CRFsuite's, on Hausa entities."""
    dataset = ENTITIES[0]
    paths = _minute_model(bench, dataset), _crf(bench, dataset)
    _report_speed(bench, "crfsuite", paths, _repeated(bench, dataset, bool), target=1)


def tags_memory(bench: Bench) -> None:
    """Measure the memory that it takes to label 100 MB of CoNLL-U, beside that for 10 MB."""
    dataset = TREEBANKS[-1]
    text = bench.file(dataset, "train").read_bytes()
    megabytes = []
    for size in (10e6, 100e6):
        path = bench.scratch / "large-input"
        path.write_bytes(text * math.ceil(size / len(text)))
        megabytes.append(
            run_seqling("predict", _minute_model(bench, dataset), "--input", path).megabytes
        )
    bench.report(
        f"memory for 100 MB, over the {megabytes[0]:.0f} MB for 10",
        megabytes[1] / megabytes[0],
        at_most=1.1,
    )


ROWS = {
    "treebanks": treebanks,
    "entities": entities,
    "homographs": homographs,
    "udpipe": udpipe,
    "crfsuite": crfsuite,
    "tags-memory": tags_memory,
}
