"""Tests the report's findings, and its page as a browser shows it."""

import re

import numpy as np
import pytest
from helpers import random_strings, run, run_json, spelled, write_pairs
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import seqling
from seqling.jobs.pairs.evaluate.report import align
from seqling.reporting import intervals, learning

MARKUP = "<script>alert(1)</script>"


def test_planted_mistakes_are_found_and_shown_as_text(speller, page, tmp_path):
    words = random_strings(120, seed=9, alphabet="abcdfg")
    rows = [(word, spelled(word)) for word in words[3:]]
    rows += [(word, "É " + spelled(word)[2:]) for word in words[:3]]
    test_file = write_pairs(tmp_path / "test.tsv", [*rows, (MARKUP, "ʃ ɑ̃ 春 <b>")])
    [findings] = run_json("report", speller, test_file, "-o", tmp_path / "r.html")
    [evaluated] = run_json("evaluate", speller, test_file)
    assert evaluated.pop("seen_in_training") < 10
    reported = {name: figure["value"] for name, figure in findings["figures"].items()}
    assert reported == pytest.approx(evaluated)
    for name in ("wer", "loss", "perplexity", "token_error_rate"):
        low, high = findings["figures"][name]["interval"]
        assert low < evaluated[name] < high

    page.goto((tmp_path / "r.html").as_uri())
    doubted = page.locator("#doubted td:first-child").all_text_contents()
    assert set(doubted[:3]) == set(words[:3])
    expect(page.locator("#confusions td").first).to_have_text("É")
    expect(page.locator("#worst")).to_contain_text(MARKUP)
    expect(page.locator("#worst")).to_contain_text("ʃ ɑ̃ 春 <b>")
    expect(page.locator("#curves svg")).to_have_count(2)
    assert not page.locator("script, b").count()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(
    ("name", "usual", "odd"),
    [
        ("typist", "the cat sat", "sat zebra the the"),
        ("letters", "the cat sat", "QQQQ ZZZZ"),
        ("poet", "春风\t秋月", "天地\t魑魅"),
    ],
)
def test_other_jobs_get_samples_and_their_most_surprising_line(
    served, page, tmp_path, name, usual, odd
):
    test_file = tmp_path / "test.txt"
    test_file.write_text("\n".join([usual] * 30 + [odd]), encoding="utf-8")
    figures = seqling.report(served[name], tmp_path / "r.html", test_file)["figures"]
    assert figures["loss"]["value"] == seqling.load(served[name]).evaluate(test_file)["loss"]
    for figure in figures.values():
        if figure["interval"]:
            low, high = figure["interval"]
            assert low <= figure["value"] <= high + 1e-9
    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator("#surprising td").first).to_have_text(odd)
    assert page.locator("#samples li").count()


def test_without_a_test_file_it_shows_the_run_and_replaces_only_a_report(
    speller, lexicon, tmp_path
):
    for _ in range(2):
        run("report", speller, "-o", tmp_path / "r.html")
    assert "On the dev set" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "is not a report" in run("report", speller, "-o", lexicon, status=1).stderr


def test_advice_tells_too_little_time_from_too_little_data():
    rng = np.random.default_rng(0)
    noise = [(word, " ".join(rng.choice([*"ABCD"], 4))) for word in random_strings(100)]
    learnable = [(word, word[::-1]) for word in random_strings(8000, lengths=(8, 12))]
    options = {"hidden": 32, "ensemble": 1, "dropout": 0.0, "steps": 200, "batch_size": 32}
    memorised, hurried = (seqling.train("pairs", data, **options) for data in (noise, learnable))
    assert learning.advice(memorised.contents.record).startswith("More data")
    assert learning.advice(hurried.contents.record).startswith("More time")


def test_intervals_cover_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(0)
    truths = {"loss": 1, "wer": 100 * np.exp(-2)}  # For values from an exponential distribution.
    times_covered = dict.fromkeys(truths, 0)

    def measure(values):
        return {
            "examples": len(values),
            "loss": np.mean(values),
            "wer": 100 * np.mean(np.array(values) > 2),
        }

    for _ in range(400):
        values = rng.exponential(size=300).tolist()
        estimates = intervals.estimates(measure(values), intervals.random_parts(values), measure)
        for name, truth in truths.items():
            low, high = estimates[name].interval
            if low < truth < high:
                times_covered[name] += 1
    for name in truths:
        assert times_covered[name] / 400 == pytest.approx(0.95, abs=0.03)
    assert intervals.wilson(0, 100) == pytest.approx((0, 3.7), abs=0.01)


@given(st.text("abc"), st.text("abc"))
def test_an_alignment_spells_both_sides(wanted, got):
    stretches = align(wanted, got, separator="")
    assert "".join(stretch.wanted for stretch in stretches) == wanted
    assert "".join(stretch.got for stretch in stretches) == got
    assert all(stretch.is_same == (stretch.wanted == stretch.got) for stretch in stretches)


def test_it_opens_with_the_model_beside_a_baseline(served, tmp_path):
    # Only the last row needs more than spelling out each letter.
    rows = [("abc", "A B C"), ("bad", "B A D"), ("cab", "C A B"), ("fad", "F F")]
    path = tmp_path / "r.html"
    assert seqling.report(served["speller"], path, rows)["summary"] == (
        "The model gets 75.0% of the examples exactly right. Giving each symbol its commonest "
        "counterpart would get 75.0%."
    )

    findings = seqling.report(served["typist"], path, ["the cat the dog the cow sat yak"])
    assert re.match(
        r"The model.* saves \d+\.\d% .* commonest words .* save \d+\.\d%", findings["summary"]
    )
    html = path.read_text(encoding="utf-8")
    assert "never seen" not in html.lower()
    assert html.index("<dfn>nats") < html.index("nats a token")

    assert "among 2.0." in seqling.report(served["letters"], path, ["atat"])["summary"]
