"""Tests that a couplets model's answers obey the form and the writer's options."""

import random
from itertools import combinations, product

import pytest
from helpers import TINY, random_model, run, run_json

import seqling
from seqling.errors import DataError
from seqling.jobs.couplets.text import is_in_form
from seqling.jobs.couplets.tones import read_tones

LEVEL, OBLIQUE = "春山天花江秋", "月水地雨柳夜"
EITHER_TONE = "长"
UNKNOWN_LEVEL = "鑫"  # No model here knows it, so only a pattern can put it in an answer.
MARKS = "，；"


def obeys(upper, lower):
    """Return whether a couplet obeys rules 1 to 4, comparing its characters two at a time."""
    places = [i for i, character in enumerate(upper) if character not in MARKS]
    return (
        len(upper) == len(lower)
        and all((a in MARKS) == (b in MARKS) for a, b in zip(upper, lower, strict=True))
        and all(
            (upper[i] == upper[j]) == (lower[i] == lower[j]) for i, j in combinations(places, 2)
        )
        and not any(lower[i] in upper for i in places)
    )


def can_be_read(character, wanted):
    """Return whether a character can have the tone that is the sign of `wanted`."""
    if character == EITHER_TONE:
        return True
    return character in (LEVEL + UNKNOWN_LEVEL if wanted > 0 else OBLIQUE)


@pytest.mark.parametrize("seed", range(150))
def test_an_answer_is_found_exactly_when_one_exists_and_it_meets_every_constraint(seed):
    rng = random.Random(seed)
    known = rng.sample(LEVEL + OBLIQUE + EITHER_TONE, rng.randint(3, 6))
    model = random_model("couplets", seed, known, [*known, "，"], attention="aligned")
    upper = "".join(rng.choices([*known[:1], *"龘风雪海，；"], k=rng.randint(1, 4)))
    pattern = "".join(rng.choice([*"?" * 20, *known, UNKNOWN_LEVEL]) for _ in upper)
    ban = rng.choice(["", "", rng.choice(known)])
    strict = rng.random() < 0.5
    wanted_tones = read_tones(upper).wanted if strict else []

    def meets_constraints(lower):
        return (
            obeys(upper, lower)
            and all(fixed in ("?", written) for fixed, written in zip(pattern, lower, strict=True))
            and not (ban and ban in lower)
            and all(can_be_read(lower[i], tone) for i, tone in enumerate(wanted_tones) if tone)
        )

    def could_face(character):
        if character in MARKS:
            return [character]
        if (character, UNKNOWN_LEVEL) in zip(upper, pattern, strict=True):
            return [*known, UNKNOWN_LEVEL]
        return known

    all_lines = map("".join, product(*map(could_face, upper)))
    possible = set(filter(meets_constraints, all_lines))
    options = {
        "pattern": pattern.rstrip("?"),
        "ban": ban,
        "strict_tones": strict,
        "beam": rng.choice([1, 1, 3]),
    }
    if not possible:
        with pytest.raises(DataError, match=r"No lower line can answer.*(rule|--)"):
            model.predict(upper, **options)
        return
    outputs = model.predict(upper, nbest=3, **options).outputs
    assert {output.text for output in outputs} <= possible
    assert len({output.text for output in outputs}) == len(outputs) == min(3, len(possible))
    scores = model.score([(upper, output.text) for output in outputs])
    expected = [score.log_prob for score in scores]
    assert [output.log_prob for output in outputs] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_a_greedy_search_saves_the_only_level_character_for_the_last_place(seed):
    model = random_model("couplets", seed, "月水雨春", "月水雨春")
    assert model.predict("海风雪", strict_tones=True, beam=1)[-1] == "春"


def test_the_form_check_agrees_with_the_rules_stated_another_way():
    lines = ["".join(line) for length in (2, 3) for line in product("春秋月，", repeat=length)]
    assert all(
        is_in_form(upper, lower) == obeys(upper, lower) for upper in lines for lower in lines
    )


@pytest.mark.parametrize("seed", range(5))
def test_tones_are_preferred_alternatives_differ_and_batches_do_not_matter(seed):
    model = random_model("couplets", seed, LEVEL + OBLIQUE, LEVEL + OBLIQUE, scale=0.5)
    uppers = ["海阔凭鱼跃", "年年岁岁", "风，雪"]
    answers = model.predict(uppers, nbest=4)
    assert answers == [model.predict(upper) for upper in uppers]
    assert [answers[0][index] in LEVEL for index in (1, 3, 4)] == [True, False, True]
    for one, other in combinations(answers[0].outputs, 2):
        assert sum(a != b for a, b in zip(one.text, other.text, strict=True)) >= 3


def test_parallel_files_train_a_model_that_answers_in_form(tmp_path):
    rng = random.Random(0)
    partners = str.maketrans(LEVEL + OBLIQUE, "雪海玉草岭梦" + "风云人龙星楼")
    uppers = ["".join(rng.sample(LEVEL + OBLIQUE, 5)) for _ in range(500)]
    lowers = [upper.translate(partners) for upper in uppers]
    lowers[6] += "风"
    for name, lines in (("in.txt", uppers), ("out.txt", lowers)):
        (tmp_path / name).write_text(
            "".join(" ".join(line) + " \n" for line in lines), encoding="utf-8"
        )
    model = tmp_path / "m"
    files = (tmp_path / "in.txt", "--targets", tmp_path / "out.txt")
    done = run("train", "couplets", *files, "-o", model, "--steps", 150, "--hidden", TINY["hidden"])
    assert "skipped 1 row (lines of unequal length): line 7" in done.stderr
    assert run("predict", model, "春 月 山 花 水").stdout == "雪风海草云\n"
    done = run("predict", model, "月水，春山", "--pattern", "福????", "--show-tones")
    assert "looks like a lower line" in done.stderr
    assert done.stdout.split()[:5] == ["仄仄", "平平", "上联", "月水，春山", "classical"]
    assert "福" in done.stdout
    [figures] = run_json("evaluate", model, *files)
    assert (figures["rules_obeyed"], figures["unknown_rate"]) == (100, 0)
    assert figures["perplexity"] < 2
    assert seqling.load(model).predict("龘龘,鑫").unknown == ["龘", "，", "鑫"]


@pytest.mark.parametrize("seed", range(5))
def test_an_upper_line_for_a_lower_one_ends_oblique(seed):
    model = random_model("couplets", seed, LEVEL + OBLIQUE, LEVEL + OBLIQUE, scale=0.5)
    answer = model.predict("海阔白云飞", upper=True, strict_tones=True)
    assert obeys("海阔白云飞", answer)
    assert not model.predictor().notices(answer)[:-1]  # The last is of unknown characters.
    assert [character in LEVEL for character in answer[1:]] == [True, True, False, False]
    misplaced = model.predict("海阔凭鱼跃", upper=True)
    assert "looks like an upper line" in model.predictor().notices(misplaced)[0]


def test_only_a_function_word_may_face_itself_and_only_when_asked():
    model = random_model("couplets", 0, LEVEL + OBLIQUE + "之", LEVEL + OBLIQUE + "之")
    assert model.predict("天之道", pattern="?之", strict_tones=True)[1] == "之"
    assert not any("之" in output.text for output in model.predict("天之道", nbest=30).outputs)
    for pattern in ("天", "之"):
        with pytest.raises(DataError, match="rule 4"):
            model.predict("天之道", pattern=pattern)


def test_a_few_more_couplets_do_not_spoil_a_model():
    rng = random.Random(0)

    def couplets(count):
        # Each character is answered by one of two, so a small set can only be memorised.
        places = [rng.sample(range(6), 4) for _ in range(count)]
        return [
            (
                "".join(OBLIQUE[place] for place in row),
                "".join(LEVEL[place - rng.randrange(2)] for place in row),
            )
            for row in places
        ]

    old = seqling.train("couplets", couplets(3000), steps=150, threads=1)
    new = seqling.train("couplets", couplets(20), dev=couplets(200), from_model=old, time="10s")
    assert new.training["epochs"] <= 5
    assert new.training["dev"]["loss"] < 1.02 * new.training["dev_before"]["loss"]


def test_many_alternatives_are_all_different():
    model = random_model("couplets", 0, LEVEL + OBLIQUE, LEVEL + OBLIQUE)
    assert len({output.text for output in model.predict("海风", nbest=200).outputs}) == 12 * 11
