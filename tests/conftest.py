import os
import random
import shutil

import pytest
from helpers import (
    TINY,
    need,
    need_npm,
    random_strings,
    run,
    sentence_pairs,
    serving,
    spelled,
    write_pairs,
)
from hypothesis import settings
from playwright.sync_api import sync_playwright

import seqling
from benchmarks.parity import static_host

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some tests import ONNX Runtime themselves.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def lexicon(tmp_path_factory):
    pairs = [(word, spelled(word)) for word in random_strings(600, alphabet="abcdeéfg")]
    return write_pairs(tmp_path_factory.mktemp("data") / "lexicon.tsv", pairs)


@pytest.fixture(scope="session")
def speller(lexicon):
    """A trained model that turns `abc` into `A B C`."""
    path = lexicon.with_name("speller.seqling")
    seqling.train("pairs", lexicon, path, steps=400, batch_size=32, ensemble=1, **TINY)
    return path


@pytest.fixture(scope="session")
def served(speller):
    """A trained model of each job, by name."""
    rng, paths = random.Random(0), {"speller": speller}
    words = ["the"], ["cat", "cow", "dog", "crab"], ["sat", "ran", "came"]
    lines = [" ".join(map(rng.choice, words * rng.randint(1, 4))) + "." for _ in range(400)]
    opposite = str.maketrans("春风山天花雨", "秋月水地草云")
    couplets = [(u, u.translate(opposite)) for u in random_strings(300, 0, "春风山天花雨", (2, 5))]
    for name, job, data in (
        ("poet", "couplets", couplets),
        ("typist", "words", lines),
        ("letters", "chars", lines),
    ):
        paths[name] = speller.with_name(f"{name}.seqling")
        seqling.train(job, data, paths[name], steps=60, **TINY)
    return paths


@pytest.fixture(scope="session")
def server(served):
    with serving(*served.values()) as (url, _):
        yield url


@pytest.fixture(scope="session")
def pair_cases(speller):
    """Models with every token unit, each with inputs that take the tokenising rules to answer."""
    forms = [
        (w, f"N;{n}", w + end) for w in random_strings(300) for n, end in (("SG", ""), ("PL", "s"))
    ]
    options = TINY | {"ensemble": 1, "steps": 200}
    inflector = seqling.train("pairs", forms, **options)
    sentences = sentence_pairs(300)
    translator = seqling.train("pairs", sentences, target_unit="subwords", **options)
    return [
        (seqling.load(speller), ["gab", "CAFÉ", "de\u0301z"]),
        (translator, [source for source, _ in sentences[:4]] + ["fade  жж bead."]),
        (inflector, ["cab\tN;PL", "baжe\tN; SG;NEW"]),
    ]


@pytest.fixture(scope="session")
def site(speller):
    """A folder from `export --page`, and the address of a plain web host for it."""
    need_npm()
    run("export", speller, "-o", folder := speller.with_name("site"), "--page")
    with static_host(folder) as url:
        yield folder, url


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    need(program, "chromium or google-chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A phone-sized page, which may not fail, open a dialog or ask for anything from elsewhere."""
    opened, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    local = ("http://127.0.0.1:", "file:", "data:", "blob:")
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    opened.on("request", lambda own: own.url.startswith(local) or faults.append(own.url))
    yield opened
    opened.close()
    assert not faults
