"""Tests how a words model suggests, scores, generates and splits text."""

import math
import re
import textwrap

import numpy as np
import pytest
from helpers import TINY, prose, run, run_json
from hypothesis import given
from hypothesis import strategies as st

import seqling
from seqling.ids import END
from seqling.jobs.base.model import runtime_of
from seqling.jobs.words.privacy.secrets import is_secret
from seqling.jobs.words.tokenize.tokenizer import UnicodeTokenizer
from seqling.text.prose import paragraphs, wrap_width

TOKENIZER = UnicodeTokenizer(is_segmented=False)
tokenize = TOKENIZER.tokenize


def sentences(lines):
    return TOKENIZER.sentences(paragraphs(lines, wrap_width(lines)))


SECRETS = [
    "My password is zebrafish.",
    *["Call 555-0123-77 or 99887766 or bob@example.org now."] * 9,
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "m.seqling"
    seqling.train("words", prose(600) + SECRETS, path, dev=prose(50, 1), steps=80, **TINY)
    return path


@pytest.fixture
def model(path):
    return seqling.load(path)


def texts(suggestions):
    return [suggestion.text for suggestion in suggestions]


@pytest.mark.parametrize(
    ("typed", "best"),
    [
        ("We went to ", "London"), ("We went to lon", "London"), ("We want an app", "apple"),
        ("We want an App", "Apple"), ("WE WANT AN APP", "APPLE"), ("We saw ", "Tom"),
        ("We don'", "don't"), ("We don’", "don’t"), ("We don’t k", "know"), ("Mr. ", "Smith"),
        ("Tom and ", "I"), ("It rained. The ", "others"), ("the o", "others"),
    ],
)  # fmt: skip
def test_the_best_suggestion_has_natural_case(model, typed, best):
    assert model.suggest(typed)[0].text == best


@pytest.mark.parametrize("typed", ["", "We went to London today. ", "We saw Tom there!\n", '"'])
def test_a_sentence_starts_with_a_capital(model, typed):
    assert all(text[0].isupper() for text in texts(model.suggest(typed)))


@given(st.lists(st.sampled_from([*"Weat .,'’\n字", "We ", "app", "the "])).map("".join))
def test_suggestions_are_ranked_whole_words_that_fit_what_was_typed(path, typed):
    suggestions = seqling.load(path).suggest(typed, 50)
    words = [text.lower() for text in texts(suggestions)]
    assert len(set(words)) == len(words)
    assert all(word.replace("’", "").replace("'", "").isalnum() for word in words)
    probs = [suggestion.probability for suggestion in suggestions]
    assert probs == sorted(probs, reverse=True)
    assert sum(probs) <= 1 + 1e-6
    for suggestion in suggestions:
        assert typed.endswith(suggestion.replaces)
        is_completion = suggestion.text.lower().startswith(suggestion.replaces.lower())
        assert suggestion.correction != is_completion


def test_suggest_score_and_evaluate_use_one_distribution_that_sums_to_one(model):
    distribution, encode = runtime_of(model).distribution, runtime_of(model).encode
    assert 0 < runtime_of(model).text.ngram_weight < 1
    tokens = ["Tom", "saw", "the", "apple", "."]
    steps = [distribution(tokens[:length]) for length in range(6)]
    assert [probs.sum() for probs in steps] == pytest.approx([1] * 6, abs=1e-5)
    assert distribution(["never", "seen"]).sum() == pytest.approx(1, abs=1e-5)

    targets = [*encode(tokens), END]
    log_prob = sum(math.log(probs[target]) for probs, target in zip(steps, targets, strict=True))
    assert model.score("Tom saw the apple.").log_prob == pytest.approx(log_prob, abs=1e-3)
    assert model.evaluate(["Tom saw the apple."])["loss"] == pytest.approx(-log_prob / 6, abs=1e-3)

    best = model.suggest("Tom saw ")[0]
    [best_id] = encode([best.text])
    assert best.probability == pytest.approx(steps[2][best_id], abs=1e-6)

    drawn = model.generate("We want an apple", length=1, count=1500, seed=0)
    [pie_id] = encode(["pie"])
    pie_prob = distribution(["We", "want", "an", "apple"])[pie_id]
    assert drawn.count("We want an apple pie") / 1500 == pytest.approx(pie_prob, abs=0.04)


def test_evaluate_counts_what_a_typist_would_see(model):
    def bar(typed):
        return [text.lower() for text in texts(model.suggest(typed))]

    lines = ["They don't like Tom and qqq.", "We went to the Apple shop, really."]
    ranks = []  # Of each word before it is begun. One that the bar lacks comes after the bar's.
    keys_unaided = keys_pressed = 0
    for line in lines:
        for match in re.finditer(r"[\w']+", line):
            word = match[0].lower()
            bars = [bar(line[:stop]) for stop in range(match.start(), match.end())]
            ranks.append([*bars[0], word].index(word))
            letters_typed = next((i for i, words in enumerate(bars) if word in words), len(word))
            # The last key takes the suggestion, or else is the space.
            keys_pressed += letters_typed + 1
            keys_unaided += len(word) + 1
    figures = model.evaluate(lines)
    assert figures["top1"] == pytest.approx(100 * np.mean(np.array(ranks) == 0))
    assert figures["top3"] == pytest.approx(100 * np.mean(np.array(ranks) < 3))
    assert figures["keystroke_savings"] == pytest.approx(100 - 100 * keys_pressed / keys_unaided)
    assert figures["unknown_rate"] == pytest.approx(100 / 16)


def test_gibberish_scores_below_even_badly_ordered_words(model):
    fluent, disordered, gibberish = model.score(
        ["We saw Tom there!", "there saw shop We!", "xq zzv kkp wwj!"]
    )
    assert fluent.log_prob > disordered.log_prob > gibberish.log_prob
    assert len(gibberish.unknown) == 4


def test_secrets_are_not_offered_and_are_not_in_the_file(path, model):
    written = " ".join(model.generate("Call ", count=200, temperature=2, seed=0))
    offered = " ".join(texts(model.suggest("My password is ", 999)))
    for secret in ("zebrafish", "password", "0123", "99887766", "bob"):
        assert secret not in written + offered
        # The digits of a loss may happen to match.
        assert not re.search(rb"(?<![\d.])" + secret.encode(), path.read_bytes())


def test_blocked_words_are_never_offered(path, tmp_path):
    block = tmp_path / "block.txt"
    block.write_bytes("LONDON\r\n\r\ndon’t\r\n".encode("utf-16"))
    trained = seqling.train("words", prose(200), steps=5, block=block, **TINY)
    continued = seqling.train("words", prose(200), steps=5, block=block, from_model=path)
    for model, options in ((seqling.load(path), {"block": block}), (trained, {}), (continued, {})):
        seen = [
            *texts(model.suggest("We ", 999, **options)),
            *model.generate(count=50, seed=0, **options),
        ]
        assert "london" not in " ".join(seen).lower() and "don't" not in " ".join(seen)
    assert "London" not in run("suggest", path, "We went to ", "--block", block).stdout


def test_one_more_character_does_not_reread_the_text(model):
    tokens_read = []
    real_read = runtime_of(model).stepper.read

    def recording_read(state, tokens):
        tokens_read.extend(tokens.ravel())
        return real_read(state, tokens)

    runtime_of(model).stepper.read = recording_read
    history = " ".join(prose(2000)) + " "
    typed = "Tom and I want an apple pie"
    for length in range(len(typed) + 1):
        model.suggest(history + typed[:length])
    assert len(tokens_read) == len(typed.split())


def test_the_commands_print_suggestions_and_sentences(path):
    [answer] = run_json("suggest", path, "We went to ", "-n", 2)
    assert len(answer["suggestions"]) == 2
    assert answer["suggestions"][0]["text"] == "London"
    printed = run("generate", path, "--prompt", "We went", "--temperature", 0).stdout
    assert printed == "We went to London today.\n"


@pytest.mark.parametrize("width", [30, 72])
def test_hard_wrapped_prose_is_read_as_sentences(width):
    expected = [*prose(80), 'He said "Stop!" and left, e.g. to J. R. Hall.', "It cost 3.50 then."]
    wrapped = [
        *textwrap.wrap(" ".join(expected[:40]), width),
        "",
        *textwrap.wrap(" ".join(expected[40:]), width),
    ]
    assert list(sentences(wrapped)) == list(sentences(expected)) == expected
    chat = [sentence.rstrip(".!").replace("Mr.", "mr") for sentence in expected[:80]]
    assert list(sentences(chat)) == chat


def test_text_without_sentence_ends_is_cut_between_words():
    line = "some words " * 2000
    stretches = list(sentences([line]))
    assert max(map(len, stretches)) < 1600 and " ".join(stretches) == line.strip()


def test_scripts_keep_their_words_whole():
    assert tokenize("मैं हिन्दी बोलता हूँ।") == ["मैं", "हिन्दी", "बोलता", "हूँ", "।"]
    assert tokenize("我们喜欢学习中文。OK") == ["我们", "喜欢", "学习", "中文", "。", "OK"]
    assert tokenize("rock'n'roll isn’t 'new'") == ["rock'n'roll", "isn’t", "'", "new", "'"]


@given(st.text())
def test_any_text_survives_tokenising(text):
    lines = text.split("\n")
    kept = "".join(token for sentence in sentences(lines) for token in tokenize(sentence))
    assert re.sub(r"[\s\u200b]", "", kept) == re.sub(r"[\s\u200b]", "", text)
    TOKENIZER.read_typed(text, is_wrapped=True)


def test_chinese_is_suggested_without_spaces():
    lines = [
        subject + predicate
        for subject in ("我们", "他们", "老师", "学生")
        for predicate in ("喜欢学习中文。", "正在吃饭。", "今天工作。")
    ]
    model = seqling.train("words", lines * 20, steps=40, **TINY)
    next_word = model.suggest("我们喜欢")[0]
    assert (next_word.text, next_word.replaces) == ("学习", "")
    completion = model.suggest("我们喜欢学")[0]
    assert (completion.text, completion.replaces) == ("学习", "学")
    assert model.generate("我们喜欢", temperature=0) == "我们喜欢学习中文。"
    assert model.evaluate(lines)["top3"] > 70


def test_a_block_covers_possessives_and_must_be_given_again_to_continue(tmp_path):
    (tmp_path / "block.txt").write_text("alice")
    lines = [*prose(50), *["We saw Alice's cat and the chat d’Alice."] * 9]
    seqling.train("words", lines, tmp_path / "m", steps=1, block=tmp_path / "block.txt", **TINY)
    with pytest.raises(seqling.SeqlingError, match="Give --block again"):
        seqling.train("words", lines, steps=1, from_model=tmp_path / "m")
    options = {"from_model": tmp_path / "m", "block": tmp_path / "block.txt"}
    seqling.train("words", lines, tmp_path / "more", steps=1, **options)
    for name in ("m", "more"):
        assert b"alice" not in (tmp_path / name).read_bytes().lower()


@pytest.mark.parametrize("gap", [" ", "  ", "-", " - ", "–", "\u2011", "\u202f", ".", "/", ") "])
def test_digits_in_groups_are_one_long_number(gap):
    [number] = tokenize(gap.join(["4111", "1111", "2222"]))
    assert is_secret(number)


def test_a_quoted_reply_or_a_copied_file_does_not_make_a_secret_common(tmp_path):
    mail = "\n".join([*prose(40), "My password is zebrafish."])
    for name, text in (("a", mail), ("a-copy", mail), ("reply", "Thanks.\n> It is zebrafish.")):
        (tmp_path / name).write_text(text)
    model = seqling.train("words", tmp_path, dev=prose(9), steps=1, **TINY)
    assert "zebrafish" not in model.contents.target_symbols


@pytest.mark.parametrize("mark", "\xad\u200e\u200f\u2060")
def test_an_invisible_mark_that_is_a_token_by_itself_does_not_break_the_model(mark):
    model = seqling.train("words", ["We go home now.", f"{mark}We go there."] * 20, steps=1, **TINY)
    assert model.suggest("We g")[0].text == "go"
