"""What many tests share: ways to run the command, made-up data, and random models."""

import json
import math
import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from benchmarks.parity import PACKAGE
from seqling.jobs.base.model import runtime_of
from seqling.jobs.pairs.predict.beam import BeamSettings
from seqling.jobs.table import model_of, text_class_of
from seqling.modelfile.contents import Contents
from seqling.options import NetworkOptions
from seqling.text.hashed import hashes_of

FIXTURES = Path(__file__).parent / "fixtures"
EXAMPLES = Path(__file__).parents[1] / "examples"
SEQLING = [sys.executable, "-m", "seqling"]
TINY = {"embedding": 16, "hidden": 32, "threads": 1}

# Networks that between them have every option: encoder-decoders, and then language models.
SEQ2SEQ = [
    {"attention": "monotonic"},
    {"attention": "monotonic", "bridge": "joined", "ensemble": 2},
    {"attention": "dot"},
    {"attention": "dot", "layers": 1, "encoder_layers": 2, "bridge": "joined"},
    {"attention": "dot", "layers": 3, "shared_embedding": True, "tied_output": True},
    {"attention": "dot", "ensemble": 3},
    {"attention": "additive"},
    {
        "attention": "additive",
        "bridge": "interleaved",
        "encoder_hidden": 6,
        "encoder_layers": 2,
        "layers": 4,
    },
    {"attention": "stepping", "bridge": "joined", "layers": 1, "ensemble": 2},
    {"attention": "aligned", "tied_output": True},
    {"attention": "none", "bridge": "joined"},
    {"attention": "none", "bridge": "joined", "encoder_hidden": 3, "encoder_layers": 2},
]
LANGUAGE = [
    {"layers": 1},
    {"layers": 3, "residual": True},
    {"tied_output": True},
    {"bidirectional": True},
]


def run(*arguments, stdin=None, status=0, **subprocess_options):
    """Run the real command and return its process, which must show no traceback."""
    input_bytes = stdin.encode() if isinstance(stdin, str) else stdin or b""
    command = [*SEQLING, *map(str, arguments)]
    process = subprocess.run(
        command, input=input_bytes, capture_output=True, timeout=200, **subprocess_options
    )
    process.stdout = process.stdout.decode()
    process.stderr = process.stderr.decode()
    assert "Traceback" not in process.stderr, process.stderr
    assert process.returncode == status, process.stderr
    return process


def run_json(*arguments, **options):
    """Run the command with --json, and return each line of its output, parsed."""
    lines = run(*arguments, "--json", **options).stdout.split("\n")[:-1]
    return [json.loads(line) for line in lines]


def hypotheses(model, text, beam):
    """Return every hypothesis that a beam search without pruning finds for one input."""
    source = runtime_of(model).codec.encode_source(text)
    [source_hypotheses] = runtime_of(model).beam_session.run(
        [source.ids],
        BeamSettings(beam, margin=math.inf),
        max_length=0,
        ngram_weight=runtime_of(model).text.ngram_weight,
    )
    return source_hypotheses


def flags(options):
    """Return Python options as command-line flags."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def random_strings(count, seed=0, alphabet="abcdefgh", lengths=(3, 7)):
    """Return `count` distinct strings. `lengths` gives the shortest and the longest."""
    rng = random.Random(seed)
    strings = {}  # A set that keeps its order.
    while len(strings) < count:
        length = rng.randint(*lengths)
        strings["".join(rng.choices(alphabet, k=length))] = None
    return list(strings)


def inflected_sentences(count, seed=0):
    """Return sentences in a made-up language, whose endings take the last vowel of their stem."""
    rng = random.Random(seed)
    stems = ["".join(letters) for letters in product("bdgkmst", "ae", "lrn", "aeou", "kt")]
    endings = ["", "l{}r", "d{}n", "l{}rd{}n", "m{}z", "s{}n{}z", "l{}rm{}z"]

    def word():
        stem = rng.choice(stems)
        return stem + rng.choice(endings).replace("{}", stem[-2])

    return [f"Bu {word()} sadece {word()}." for _ in range(count)]


def spelled(word):
    """Return the word's letters as capitals, with spaces between: "abc" gives "A B C"."""
    return " ".join(word.upper())


def write_pairs(path, pairs):
    """Write rows to a tab-separated file, and return its path."""
    path.write_text("".join("\t".join(pair) + "\n" for pair in pairs), encoding="utf-8")
    return path


def random_model(job, seed, source="abc", target="xyz", scale=2.0, text=None, **network):
    """Return a tiny untrained model with these symbols, and weights between -scale and scale.

    `text` and `network` change its settings. The weights are large because with small ones the
    state barely moves the scores, and a misplaced row goes unseen.
    """
    units = {"source_units": ["characters"], "target_unit": "characters", "columns": [0, 1]}
    text_defaults = {
        "pairs": units | {"length_slack": 4},
        "couplets": units,
        "chars": {"read_as": "text", "lowercase": False},
        "words": {"lowercase": True, "wrapped": False, "spellings": {}},
    }
    text_settings = text_class_of(job)(**text_defaults[job] | (text or {}))
    options = NetworkOptions(**{"embedding": 4, "hidden": 6, "encoder_hidden": 5} | network)
    source_symbols = list(source) if job in ("pairs", "couplets") else []
    contents = Contents(job, options, source_symbols, list(target), text_settings, members=[])
    rng = np.random.default_rng(seed)
    members = [
        {
            name: rng.uniform(-scale, scale, shape).astype(np.float32)
            for name, shape in contents.layout.shapes().items()
        }
        for _ in range(options.ensemble)
    ]
    if options.is_stepping:
        tables = {
            "steps.joints": np.array([0]),
            "steps.counts": np.array([1]),
            "steps.edits": np.zeros(0, int),
        }
    else:
        tables = {"blocked": hashes_of([]), "items": hashes_of([])}
    return model_of(replace(contents, members=members, tables=tables))


def sentence_pairs(count):
    """Return sentences of a made-up language, each paired with itself in capitals."""
    rng = random.Random(0)
    words = random_strings(1600, alphabet="abcdef", lengths=(3, 6))
    # As in real text, a few words are common and most are rare.
    shares = [1 / rank for rank in range(1, len(words) + 1)]
    sentences = (" ".join(rng.choices(words, shares, k=rng.randint(4, 7))) for _ in range(count))
    return [(sentence + ".", sentence.upper() + ".") for sentence in sentences]


@contextmanager
def serving(*arguments):
    """Run `seqling serve` on a free port, and yield its address and its process."""
    command = [*SEQLING, "serve", *map(str, arguments), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stderr.readline())[0], process
        finally:
            process.kill()


SUBJECTS = ["We", "They", "I", "Tom and I", "Mr. Smith and I", "The others"]
ENDINGS = [
    "went to London today.", "want an apple now.", "don't like the application.", "saw Tom there!",
    "don't know, really.", "like the Apple shop.", "want an apple pie.",
]  # fmt: skip


def prose(count, seed=0):
    """Return simple English sentences, with capitals, abbreviations and contractions."""
    rng = random.Random(seed)
    return [f"{rng.choice(SUBJECTS)} {rng.choice(ENDINGS)}" for _ in range(count)]


def need_npm():
    """Skip the test unless the JavaScript package's dependencies are installed."""
    is_installed = shutil.which("npm") and (PACKAGE / "node_modules").is_dir()
    need(is_installed, "npm, and: npm ci --prefix js")


def need(requirement, description):
    """Return `requirement`, or skip the test if it is missing. In CI, fail the test instead."""
    if requirement:
        return requirement
    message = f"this test needs {description}"
    if os.environ.get("CI"):  # CI must have everything, so that no test goes unrun.
        pytest.fail(message)
    pytest.skip(message)
