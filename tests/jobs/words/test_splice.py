"""Tests that Python and JavaScript put a suggestion into a text with the right spaces."""

import json
import subprocess

import pytest
from helpers import FIXTURES, need_npm

import seqling
from benchmarks import parity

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
    ("今日 は |", "大阪", "", "今日 は 大阪 |"),
    ("ខ្ញុំ\u200bទិ|", "ទិញ", "ទិ", "ខ្ញុំ\u200bទិញ\u200b|"),
]
EXPECTED = [result for *_, result in CASES]


def test_in_python():
    model = seqling.load(FIXTURES / "format-2" / "words.seqling")
    results = []
    for marked, word, replaces, _ in CASES:
        suggestion = seqling.Suggestion(word, 1.0, replaces)
        text, caret = model.splice(marked.replace("|", ""), marked.index("|"), suggestion)
        results.append(f"{text[:caret]}|{text[caret:]}")
    assert results == EXPECTED
    for text, caret, cause in (("We sa", 3, "not for the text"), ("sa", 9, "a caret within")):
        with pytest.raises(seqling.SeqlingError, match=cause):
            model.splice(text, caret, seqling.Suggestion("saw", 1.0, "sa"))


def test_in_javascript():
    need_npm()
    program = """import { load } from "seqling";
        const model = await load(process.argv[1]);
        console.log(JSON.stringify(JSON.parse(process.argv[2]).map(([marked, word, replaces]) => {
            const { text, caret } = model.splice(
                marked.replace("|", ""), marked.indexOf("|"), { text: word, replaces });
            return `${text.slice(0, caret)}|${text.slice(caret)}`;
        })));"""
    export = FIXTURES / "format-2" / "exports" / "words.onnx"
    command = ["node", "--input-type=module", "-e", program, export, json.dumps(CASES)]
    assert json.loads(subprocess.check_output(command, cwd=parity.PACKAGE)) == EXPECTED
