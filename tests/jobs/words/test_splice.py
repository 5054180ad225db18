"""Tests that Python and JavaScript put a suggestion into a text with the right spaces."""

import json
import random
import subprocess

import pytest
from helpers import FIXTURES, TINY, need_npm

import seqling
from benchmarks import parity
from seqling.jobs.words.tokenize.tokenizer import UnicodeTokenizer

# The text with | for the caret, the suggestion, what it replaces, and the result.
CASES = [
    ("|", "We", "", "We |"),
    ("Hello,|", "Tom", "", "Hello, Tom |"),
    ("I want t| home.", "to", "t", "I want to |home."),
    ("the cr|ow, then", "crab", "cr", "the crab|, then"),
    ("I d|on't go", "didn't", "d", "I didn't |go"),
    ("I saw |home", "my", "", "I saw my |home"),
    ("I saw teh |cat", "the", "teh ", "I saw the |cat"),
    ('"Go."|', "He", "", '"Go." He |'),
    ('said "|"', "go", "", 'said "go|"'),
    ("the boys'|", "toys", "", "the boys' toys |"),
    ('say |"x"', "the", "", 'say the |"x"'),
    ("50$|", "and", "", "50$ and |"),
    ("„Ja“|", "und", "", "„Ja“ und |"),
    ("(a)|", "b", "", "(a) b |"),
    ("5%|", "of", "", "5% of |"),
    ("🙂|", "so", "", "🙂 so |"),
    ("well-|", "known", "", "well-known |"),
    ("at 10:|", "00", "", "at 10:00 |"),
    ("de |", "l'", "", "de l'|"),
    ("de l'|", "eau", "", "de l'eau |"),
    ("cafe\u0301|", "cafés", "café", "cafés |"),
    ("我|想去北京。", "我们", "我", "我们|想去北京。"),
    ("我喜|欢你", "喜欢", "喜", "我喜欢|你"),
    ("你好，|", "我", "", "你好，我|"),
    ("私はiPh|を買いました。", "iPhone", "iPh", "私はiPhone|を買いました。"),
    ("我买了|手机", "iPhone", "", "我买了iPhone|手机"),
    ("iPh|를 샀다", "iPhone", "iPh", "iPhone|를 샀다"),
    ("학|고 가자", "학교", "학", "학교 |가자"),
    ("de l|'eau", "cette", "l", "de cette |eau"),
    ("teh |猫", "the", "teh ", "the |猫"),
    # An address or a number stays as it is.
    ("mail to|m@example.org", "Tom", "to", "mail to|m@example.org"),
    ("see http:|//example.org", "the", "", "see http:|//example.org"),
    ("It is 5.|5", "I", "", "It is 5.|5"),
    ("It is 1,|000", "and", "", "It is 1,|000"),
    ("see @tom|", "the", "", "see @tom|"),
    ("see @tom |", "the", "", "see @tom the |"),
    ("see |tom@example.org", "the", "", "see the |tom@example.org"),
    ("see #hel|", "hello", "hel", "see #hello |"),
    ("It is 5.5|", "now", "", "It is 5.5 now |"),
    # A space between phrases says nothing about words.
    ("สวัสดี ฉันชอบ|", "กิน", "", "สวัสดี ฉันชอบกิน|"),
    ("你好 我|", "我们", "我", "你好 我们|"),
]
# For a model whose training text has a separator between its words, which _ stands for.
SEPARATED_CASES = [
    ("|", "គាត់", "", "គាត់_|"),
    ("គា|", "គាត់", "គា", "គាត់_|"),
    ("គាត់_ចង់|ទៅ_ផ្សារ", "ចង់ទៅ", "ចង់", "គាត់_ចង់ទៅ_|ផ្សារ"),
    ("គាត់_ចង់| ផ្សារ", "ចង់ទៅ", "ចង់", "គាត់_ចង់ទៅ |ផ្សារ"),
    ("ផ្សារ។|", "យើង", "", "ផ្សារ។ យើង_|"),
]
WORDS = [
    *("phone", "don't", "l'", "eau", "Straße", "мир", "سلام", "किताब", "학교", "를"),
    *("私", "を", "買い", "コーヒー", "北京", "ฉัน", "กิน", "គាត់", "🙂"),
]
MARKS = ["", "", "", " ", " ", "\u200b", ", ", "。", "-", "\n"]
RELEASED = FIXTURES / "format-2"


def in_python(model, cases):
    results = []
    for marked, word, replaces, *_ in cases:
        suggestion = seqling.Suggestion(word, 1.0, replaces)
        text, caret = model.splice(marked.replace("|", ""), marked.index("|"), suggestion)
        results.append(f"{text[:caret]}|{text[caret:]}")
    return results


def in_javascript(export, cases):
    need_npm()
    program = """import { load } from "seqling";
        import { json } from "node:stream/consumers";
        const model = await load(process.argv[1]);
        console.log(JSON.stringify((await json(process.stdin)).map(([marked, word, replaces]) => {
            const { text, caret } = model.splice(
                marked.replace("|", ""), marked.indexOf("|"), { text: word, replaces });
            return `${text.slice(0, caret)}|${text.slice(caret)}`;
        })));"""
    command = ["node", "--input-type=module", "-e", program, export]
    stdin = json.dumps(cases).encode()
    return json.loads(subprocess.check_output(command, input=stdin, cwd=parity.PACKAGE))


def test_a_suggestion_gets_the_spaces_that_it_needs():
    model = seqling.load(RELEASED / "words.seqling")
    expected = [result for *_, result in CASES]
    assert in_python(model, CASES) == expected
    for text, caret, cause in (("We sa", 3, "not for the text"), ("sa", 9, "a caret within")):
        with pytest.raises(seqling.SeqlingError, match=cause):
            model.splice(text, caret, seqling.Suggestion("saw", 1.0, "sa"))
    assert in_javascript(RELEASED / "exports" / "words.onnx", CASES) == expected


@pytest.mark.parametrize("separator", [" ", "\u200b"])
def test_words_are_parted_as_the_training_text_parted_them(separator, tmp_path):
    lines = [separator.join([subject, "ចង់ទៅ", "ផ្សារ។"]) for subject in ("គាត់", "យើង")] * 20
    model = seqling.train("words", lines, steps=10, **TINY)
    cases = [[part.replace("_", separator) for part in case] for case in SEPARATED_CASES]
    expected = [result for *_, result in cases]
    assert in_python(model, cases) == expected
    text, _ = model.splice("គា", 2, model.suggest("គា")[0])
    assert model.suggest(text)[0].text == "ចង់ទៅ"
    seqling.export(model, tmp_path / "m.onnx")
    assert in_javascript(tmp_path / "m.onnx", cases) == expected


def test_nothing_outside_the_word_is_deleted_in_any_mix_of_scripts():
    rng = random.Random(0)
    cases, surroundings = [], []
    for _ in range(500):
        text = "".join(rng.choice(WORDS) + rng.choice(MARKS) for _ in range(4))
        stop = 0
        for token in UnicodeTokenizer(is_segmented=False).tokenize(text):
            start = text.index(token, stop)
            stop = start + len(token)
            if token[0].isalpha():
                caret = rng.randint(start + 1, stop)
                typed = text[start:caret]
                word = rng.choice(["", typed]) + rng.choice(WORDS)
                cases.append((f"{text[:caret]}|{text[caret:]}", word, typed))
                surroundings.append((text[:start] + word, text[stop:]))

    results = in_python(seqling.load(RELEASED / "words.seqling"), cases)
    for result, (head, tail) in zip(results, surroundings, strict=True):
        text = result.replace("|", "")
        assert text.startswith(head) and text.endswith(tail)
    assert in_javascript(RELEASED / "exports" / "words.onnx", cases) == results
