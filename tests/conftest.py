"""Fixtures that many tests share: small trained models, a server and a browser."""

import os
import random
import shutil

import pytest
import treebank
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
    """A file of 600 made-up words, each paired with its letters as capitals."""
    pairs = [(word, spelled(word)) for word in random_strings(600, alphabet="abcdeéfg")]
    return write_pairs(tmp_path_factory.mktemp("data") / "lexicon.tsv", pairs)


@pytest.fixture(scope="session")
def speller(lexicon):
    """The path of a trained model that turns `abc` into `A B C`."""
    path = lexicon.with_name("speller.seqling")
    seqling.train("pairs", lexicon, path, steps=400, batch_size=32, ensemble=1, **TINY)
    return path


@pytest.fixture(scope="session")
def served(speller):
    """The paths of a trained model of each job, by name."""
    rng = random.Random(0)
    clause = ["the"], ["cat", "cow", "dog", "crab"], ["sat", "ran", "came"]  # Each word's choices.
    lines = [" ".join(map(rng.choice, clause * rng.randint(1, 4))) + "." for _ in range(400)]
    opposites = str.maketrans("春风山天花雨", "秋月水地草云")
    uppers = random_strings(300, alphabet="春风山天花雨", lengths=(2, 5))
    couplets = [(upper, upper.translate(opposites)) for upper in uppers]
    paths = {"speller": speller}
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
    """The address of a running `seqling serve` with all the `served` models."""
    with serving(*served.values()) as (url, _):
        yield url


@pytest.fixture(scope="session")
def pair_cases(speller):
    """Models with every token unit, each with inputs that take the tokenising rules to answer."""
    inflections = [
        (stem, tags, stem + ending)
        for stem in random_strings(300)
        for tags, ending in (("N;SG", ""), ("N;PL", "s"))
    ]
    options = TINY | {"ensemble": 1, "steps": 200}
    inflector = seqling.train("pairs", inflections, **options)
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
    folder = speller.with_name("site")
    run("export", speller, "-o", folder, "--page")
    with static_host(folder) as url:
        yield folder, url


@pytest.fixture(scope="session")
def browser():
    """A headless Chromium."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    need(program, "chromium or google-chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A phone-sized page, which may not fail, open a dialog or ask for anything from elsewhere."""
    faults = []

    def on_dialog(dialog):
        faults.append(dialog)
        dialog.dismiss()

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")):
            faults.append(request.url)

    new_page = browser.new_page(viewport={"width": 360, "height": 700})
    new_page.on("pageerror", lambda error: faults.append(error))
    new_page.on("dialog", on_dialog)
    new_page.on("request", on_request)
    yield new_page
    new_page.close()
    assert not faults


@pytest.fixture(scope="session")
def tagger(tmp_path_factory):
    """The path of a model that has learnt the tags, features and lemmas of a made-up treebank."""
    path = tmp_path_factory.mktemp("tags") / "tagger.seqling"
    data = path.with_name("train.conllu")
    data.write_text(treebank.as_conllu(treebank.sentences(500)), encoding="utf-8")
    seqling.train("tags", data, path, steps=250, **TINY | {"embedding": 32})
    return path


@pytest.fixture(scope="session")
def name_finder(tmp_path_factory):
    """The path of a model that has learnt the names in that language, from a file of columns."""
    path = tmp_path_factory.mktemp("tags") / "names.seqling"
    data = path.with_name("train.txt")
    data.write_text(treebank.as_columns(treebank.sentences(500)), encoding="utf-8")
    seqling.train("tags", data, path, steps=150, **TINY)
    return path
