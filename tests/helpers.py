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
from pathlib import Path

import numpy as np
import pytest

from benchmarks.parity import PACKAGE
from seqling.jobs.pairs.predict.beam import Beam
from seqling.jobs.table import model_of, text_class_of
from seqling.modelfile.contents import Contents
from seqling.options import NetworkOptions
from seqling.text.hashed import hashes_of

FIXTURES = Path(__file__).parent / "fixtures"
EXAMPLES = Path(__file__).parents[1] / "examples"
SEQLING = [sys.executable, "-m", "seqling"]
TINY = {"embedding": 16, "hidden": 32, "threads": 1}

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


def run(*arguments, stdin=None, status=0, **settings):
    """Run the real command. Whatever happens, a user sees no traceback."""
    data = stdin.encode() if isinstance(stdin, str) else stdin or b""
    command = [*SEQLING, *map(str, arguments)]
    done = subprocess.run(command, input=data, capture_output=True, timeout=200, **settings)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def run_json(*arguments, **settings):
    lines = run(*arguments, "--json", **settings).stdout.split("\n")[:-1]
    return [json.loads(line) for line in lines]


def runtime(model):
    """The working parts behind a model's methods."""
    return model._runtime


def hypotheses(model, text, beam):
    """All that an unpruned beam search finds for one input."""
    ids, weight = runtime(model).codec.encode_source(text).ids, runtime(model).text.ngram_weight
    return runtime(model).beam_session.run([ids], Beam(beam, math.inf), 0, weight)[0]


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def random_strings(count, seed=0, alphabet="abcdefgh", lengths=(3, 7)):
    rng, found = random.Random(seed), {}
    while len(found) < count:
        found["".join(rng.choices(alphabet, k=rng.randint(*lengths)))] = None
    return list(found)


def spelled(word):
    return " ".join(word.upper())


def write_pairs(path, pairs):
    path.write_text("".join("\t".join(pair) + "\n" for pair in pairs), encoding="utf-8")
    return path


def random_model(job, seed, source="abc", target="xyz", scale=2.0, text=None, **network):
    """With small weights the state barely moves the scores, and a misplaced row goes unseen."""
    units = {"source_units": ["characters"], "target_unit": "characters", "columns": [0, 1]}
    defaults = {
        "pairs": units | {"length_slack": 4},
        "couplets": units,
        "chars": {"read_as": "text", "lowercase": False},
        "words": {"lowercase": True, "wrapped": False, "spellings": {}},
    }
    text = text_class_of(job)(**defaults[job] | (text or {}))
    options = NetworkOptions(**{"embedding": 4, "hidden": 6, "encoder_hidden": 5} | network)
    source = list(source) if job in ("pairs", "couplets") else []
    contents = Contents(job, options, source, list(target), text, [])
    rng, shapes = np.random.default_rng(seed), contents.layout.shapes()
    members = [
        {
            name: rng.uniform(-scale, scale, shape).astype(np.float32)
            for name, shape in shapes.items()
        }
        for _ in range(options.ensemble)
    ]
    tables = {"blocked": hashes_of([]), "items": hashes_of([])}
    if options.is_stepping:
        tables = {
            "steps.joints": np.array([0]),
            "steps.counts": np.array([1]),
            "steps.edits": np.zeros(0, int),
        }
    return model_of(replace(contents, members=members, tables=tables))


def sentence_pairs(count):
    """A made-up language, and one that shouts it."""
    rng, words = random.Random(0), random_strings(1600, alphabet="abcdef", lengths=(3, 6))
    # As in real text, a few words are common and most are rare.
    shares = [1 / rank for rank in range(1, len(words) + 1)]
    sentences = (" ".join(rng.choices(words, shares, k=rng.randint(4, 7))) for _ in range(count))
    return [(own + ".", own.upper() + ".") for own in sentences]


@contextmanager
def serving(*models):
    command = [*SEQLING, "serve", *map(str, models), "--port", "0"]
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
    rng = random.Random(seed)
    return [f"{rng.choice(SUBJECTS)} {rng.choice(ENDINGS)}" for _ in range(count)]


def need_npm():
    need(
        shutil.which("npm") and (PACKAGE / "node_modules").is_dir(), "npm, and: npm ci --prefix js"
    )


def need(found, what):
    """CI must have everything, so that no test goes unrun."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")
    return found
