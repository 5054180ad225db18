"""The JavaScript package gives Python's answers, in Node and in Chromium."""

import json
import random
import subprocess

import pytest
import regex
import treebank
from helpers import (
    FIXTURES,
    TINY,
    inflected_sentences,
    need_npm,
    prose,
    random_model,
    random_strings,
)

import seqling
from benchmarks import parity
from seqling.exporting.portable import javascript_pattern
from seqling.exporting.site import PACKAGES
from seqling.jobs.words.personal import counts
from seqling.jobs.words.privacy import secrets
from seqling.jobs.words.tokenize import format1, tokenizer
from seqling.text import prose as sentences

WORDS = random_strings(40, seed=5, alphabet="abcdeéfg")
LINES = [
    f"{a.title()}, {b}-{c} «{a}» 12 😀 {c}’{b}."
    for a, b, c in zip(WORDS[0::3], WORDS[1::3], WORDS[2::3], strict=False)
]
POETRY = "，。春风花月山水天地人心云雨日夜白竹为之万里书鸟龙门"
CHINESE = ["我喜欢你。", "你喜欢学习中文吗？", "今天天气很好。", "他昨天去了学校。"]
OTHERS = [
    "저는 학교에 갑니다.",
    "L'école est très belle.",
    "Η μέρα είναι ωραία.",
    "Ich sehe die Straße.",
]


@pytest.fixture
def agrees(request, tmp_path):
    """A function that exports a model, and asserts that JavaScript answers as Python does."""
    need_npm()

    def check(model, texts, in_chromium=False):
        export = tmp_path / "parity.onnx"
        seqling.export(model, export)
        cases = parity.cases_for(model, texts)
        expected = parity.in_python(model, cases, tmp_path)
        assert expected.count("refused") < 0.4 * len(cases)
        assert not parity.differences(cases, expected, parity.in_node(export, cases))
        if in_chromium:
            page = request.getfixturevalue("page")
            folder, url = request.getfixturevalue("site")
            page.goto(url)
            answers = parity.in_chromium(page, folder, url, export, cases)
            assert not parity.differences(cases, expected, answers)

    return check


def test_words_lines_and_a_lexicon(agrees, speller):
    listed = [(WORDS[0], "X"), (f"{WORDS[1]}-{WORDS[2]}", "Y Y"), (f"{WORDS[5]}'", "Z")]
    agrees(seqling.load(speller).with_lexicon(listed), WORDS + LINES, in_chromium=True)


def test_sentences_and_tags(agrees, pair_cases):
    _, (translator, texts), (inflector, _) = pair_cases
    agrees(translator, [*texts, " ".join(texts[:3]).title(), ", ".join(WORDS)])
    tags = ["N;PL", "sg N", "PL,N", "N;NEW", ""]
    inflector = inflector.with_lexicon([(WORDS[0], "PL; N", "x"), (WORDS[2], "N;PL", "y")])
    assert inflector.predict([f"{WORDS[0]}\tN;PL", f"{WORDS[2]}\tPL,N"]) == ["x", "y"]
    agrees(inflector, [f"{word}\t{tags[n % 5]}" for n, word in enumerate(WORDS)])


@pytest.mark.parametrize("name", ["edits", "tagged"])
def test_stepping_with_edits_and_tags(agrees, name):
    model = seqling.load(FIXTURES / "format-2" / f"{name}.seqling")
    edited = [*LINES, "  " + " ".join(LINES), "".join(WORDS) * 2]
    agrees(model, edited if name == "edits" else [f"{word}\tN;PL" for word in WORDS])


def test_couplets_and_their_lexicon(agrees):
    lines = random_strings(50, alphabet=POETRY + "萬書鳥龍龘", lengths=(1, 7))
    # Every fifth line is listed, so that some meet each option. So are lines with several answers,
    # with an unknown character, and with a capital and an apostrophe.
    listed = [(line, line[::-1]) for line in lines[::5]]
    listed += [("春风雨", "花月山"), ("春风雨", "天地人"), ("龘水", "白云"), ("a'山", "日，夜")]
    # A model that knows letters of one case only ignores case in its lexicon.
    model = random_model("couplets", 0, POETRY + "a", POETRY, attention="aligned")
    model = model.with_lexicon(listed)
    respelt = [" 春 风雨 ", "龘水", "A’山"]
    assert model.predict(respelt) == ["花月山", "白云", "日，夜"]
    agrees(model, [*lines, *respelt, *["春风雨"] * 20], in_chromium=True)


@pytest.mark.parametrize("texts", [prose(80), (CHINESE + OTHERS) * 10], ids=["English", "others"])
def test_suggestions_typos_and_a_personal_layer(agrees, texts):
    varied = [f"{text} {word}" for text, word in zip(texts, WORDS * 2, strict=True)]
    model = seqling.train("words", varied, steps=10, min_count=1, **TINY)
    agrees(
        model,
        [*varied, "\n".join(["We saw the others and they went to see"] * 3) + " Tom."],
        in_chromium=True,
    )


def test_listed_words_made_up_forms_quotes_and_zero_width_spaces(agrees, tmp_path):
    listed = [*random_strings(300, alphabet="abdeékl"), "北京大学", "Sadeceler"]
    (tmp_path / "list.txt").write_text("\n".join(listed), encoding="utf-8")
    lines = [*inflected_sentences(400), *['Bu "sadece" (bu).'] * 60]
    model = seqling.train("words", lines, steps=60, word_list=tmp_path / "list.txt", **TINY)
    new = [
        f"{line[:-1]} {word}"
        for line, word in zip(inflected_sentences(90, 1), listed[::-1], strict=False)
    ]
    agrees(model, [*new, *["SAdece", "bu@sad", "北京大学"] * 3], in_chromium=True)
    typed = [f"Bu {lead}sadcee{end}" for lead in ("bu/", "#", "(", "/ ") for end in ("", " ")]
    cases = [("suggest", text, {}) for text in typed]
    answers = parity.in_node(tmp_path / "parity.onnx", cases)
    assert not parity.differences(cases, parity.in_python(model, cases, tmp_path), answers)

    separated = ["\u200b".join([subject, "ចង់ទៅ", "ផ្សារ។"]) for subject in ("គាត់", "យើង")] * 20
    agrees(seqling.train("words", separated, steps=10, **TINY), separated)


def test_a_layer_keeps_recency_when_saved_and_learns_no_password(tmp_path, monkeypatch):
    need_npm()
    monkeypatch.setattr(counts, "MAX_WORDS", 24)
    model = seqling.load(FIXTURES / "format-2" / "words.seqling")
    seqling.export(model, tmp_path / "m.onnx")
    rng = random.Random(0)
    passwords = [
        "ŞİFREM zebra.",
        "PIN码是zebra。",
        "Passwords:\n- zebra\n- zebra",
        "The key is ZEBRA.",
    ]
    texts = [" ".join(rng.choices([*WORDS, "7", "42", "__proto__"], k=4)) for _ in range(20)]
    steps = [("layer.learn", text, {}) for text in rng.choices(texts + passwords, k=80)]
    asked = [("layer.suggest", typed, {"n": 9}) for typed in ("a", "zebr", texts[0][:9])]
    stays_open = [case for step in steps for case in (step, *asked)]
    reopened = [case for step in steps for case in (step, ("layer.reopen", "", {}), *asked)]
    answers = parity.in_node(tmp_path / "m.onnx", reopened)
    answers = [
        pair for case, pair in zip(reopened, answers, strict=True) if case[0] != "layer.reopen"
    ]
    assert not parity.differences(
        stays_open, parity.in_python(model, stays_open, tmp_path), answers
    )
    assert "'text': 'zebra" not in str(answers).lower()

    released = FIXTURES / "format-2" / "exports" / "words.onnx"
    learnt = ("layer.learn", "Zebu is not it. Zebra is the password.", {})
    _, (suggestions, _) = parity.in_node(released, [learnt, ("layer.suggest", "Zeb", {})])
    assert [suggestion["text"] for suggestion in suggestions] == ["Zebu"]


@pytest.mark.parametrize("name", ["words", "items", "chars"])
def test_format_1_language_models(agrees, name):
    model = seqling.load(FIXTURES / "format-1" / f"{name}.seqling")
    agrees(model, prose(40) if name == "words" else WORDS, in_chromium=name == "items")


def test_a_packed_copy_installs_and_reads_a_layer_that_the_command_wrote(tmp_path):
    need_npm()
    seqling.export(FIXTURES / "format-2" / "words.seqling", tmp_path / "m.onnx", int8=True)

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    packed = run("npm", "pack", "--silent", "--ignore-scripts", parity.PACKAGE)
    flags = ["--silent", "--prefer-offline", "--no-audit", "--prefix", "."]
    run("npm", "install", *flags, f"./{packed}")
    program = """import { load } from "seqling";
        import { readFileSync } from "node:fs";
        const model = await load("m.onnx");
        const saved = readFileSync(process.argv[1]);
        const bars = await Promise.all(["We wa", "I d"].map((text) => model.suggest(text, 1)));
        const messageOf = (promise) => promise.catch((error) => error.message);
        console.log(JSON.stringify([
            (await model.personal(saved).suggest("We went to "))[0].text,
            ...bars.map(([best]) => best.text),
            await messageOf(model.predict("a")),
            await messageOf(model.generate("", { heat: 1 })),
            await messageOf(load(saved)),
            await messageOf(load(readFileSync("m.onnx").subarray(0, -9))),
        ]));"""
    layer = FIXTURES / "format-2" / "layer.personal"
    printed = run("node", "--input-type=module", "-e", program, layer)
    *words, wrong_method, wrong_option, wrong_file, cut_file = json.loads(printed)
    assert words == ["Zanzibar", "want", "don't"]
    assert "has no predict" in wrong_method and "no option named heat" in wrong_option
    assert wrong_file == cut_file and "not a whole export" in cut_file


def test_a_page_has_the_packages_that_the_library_names():
    dependencies = json.loads((parity.PACKAGE / "package.json").read_text())["dependencies"]
    assert {f"{name}@{version}" for name, version in dependencies.items()} == set(PACKAGES)


def test_a_portable_pattern_finds_what_its_original_does():
    text = " ".join([*parity.ODD, *OTHERS, *CHINESE, "A AT B DOT COM, jusqu'À 555-0100 DR. X"])
    for module in (tokenizer, format1, secrets, sentences):
        for compiled in vars(module).values():
            if isinstance(compiled, regex.Pattern) and not compiled.flags & regex.REVERSE:
                matches = regex.findall(javascript_pattern(compiled.pattern), text)
                assert matches == compiled.findall(text), compiled.pattern


def test_tags_lemmas_and_spans(agrees, tagger, name_finder):
    texts = [treebank.text_of(rows) for rows in treebank.sentences(30, seed=1, is_new=True)]
    texts += [" ".join(texts).title(), "Du kami, DU kami. “Fazo Wave.” le", "kami " * 2000]
    agrees(seqling.load(tagger), texts, in_chromium=True)
    agrees(seqling.load(name_finder), texts, in_chromium=True)
    readings = [
        ([cue, "lead", *WORDS[n : n + 9]], ["_", cue, *["_"] * 9])
        for n in range(20)
        for cue in "xy"
    ]
    agrees(seqling.train("tags", readings, steps=5, ensemble=2, **TINY), ["x Lead a", "y lead"])
