"""Tests `check`, which finds the faults of a writer's couplet and offers replacements."""

from itertools import product

import httpx
import pytest
from helpers import random_model, run, run_json

from seqling.jobs.couplets.checking import judge
from seqling.jobs.couplets.text import is_in_form

KNOWN = "春山天花江秋云风人月水地雨柳夜海岸草"


@pytest.mark.parametrize(
    ("upper", "lower", "faults"),
    [
        ("爆竹声中辞旧岁", "梅花香里报新春", []),
        ("书山有路勤为径", "学海无涯苦作舟", []),
        ("大漠孤烟直", "长河落日圆", []),
        ("天下难容之事", "世间可笑之人", []),
        ("海阔凭鱼跃", "天高任鸟飞呀", ["length lower 6"]),
        ("天高任鸟飞", "海阔凭鱼跃", ["ending upper 5", "ending lower 5"]),
        ("国泰民安岁", "家和生意盛", ["ending lower 5"]),
        ("海阔凭鱼跃", "天远任鸟飞", ["tones lower 2"]),
        ("海阔凭鱼跃", "海高任鸟飞", ["repeats lower 1"]),
        ("年年好", "岁月新", ["repeats lower 2"]),
        ("春风好", "岁岁新", ["repeats lower 2"]),
        ("山高，水远", "地阔见天长", ["punctuation lower 3"]),
        ("青山横北郭", "白水环东城", ["three_tones lower 3"]),
        ("青山绕北郭", "白水抱东城", ["three_tones upper 3"]),
    ],
)
def test_each_fault_is_named_by_position(upper, lower, faults):
    judged = judge(upper, lower).faults
    assert [f"{fault.kind} {fault.line} {fault.position}" for fault in judged] == faults


@pytest.mark.parametrize(
    ("upper", "lower", "tones", "rarer"),
    [
        ("大漠孤烟直", "长河落日圆", "仄仄平平仄 平平仄仄平", []),
        ("野火烧不尽", "春风吹又生", "仄仄平仄仄 平平平仄平", []),
        ("弹琴邀月饮", "把酒对花歌", "平平平仄仄 仄仄仄平平", []),
        ("为人须正直", "處世要寬和", "平平平仄仄 仄仄仄平平", []),
        ("青山横北郭", "明月长江流", "平平平仄仄 平仄仄平平", ["lower 3"]),
        ("潮平春水长", "雨过晚山青", "平平平仄仄 仄仄仄平平", ["upper 5"]),
    ],
)
def test_a_rarer_reading_is_taken_only_where_needed_and_is_named(upper, lower, tones, rarer):
    verdict = random_model("couplets", 0, KNOWN, KNOWN).check(upper, lower, tones="classical")
    assert "".join([*verdict.upper_tones, " ", *verdict.lower_tones]) == tones
    assert [f"{remark.line} {remark.position}" for remark in verdict.readings] == rarer


def test_one_couplet_is_read_in_one_system():
    reading = judge("迎新岁", "望远竹").reading
    assert reading.upper.system == reading.lower.system == "modern"
    # The upper line ends well only in classical tones, and the lower only in modern ones.
    assert [fault.kind for fault in judge("孤烟直", "落日白").faults] == ["ending"]


def test_judge_finds_a_fault_of_form_exactly_where_the_rules_do():
    uppers = ["".join(characters) for characters in product("春秋月，", repeat=3)]
    lowers = [upper.replace("月", "雨") for upper in uppers]
    for upper, lower in product(uppers, lowers):
        kinds = {fault.kind for fault in judge(upper, lower, "modern").faults}
        assert is_in_form(upper, lower) == (not kinds & {"punctuation", "repeats"})


@pytest.mark.parametrize("lower", ["天远任鸟飞", "海高任鸟飞", "天高任鸟去", "天高，鸟飞"])
def test_each_replacement_mends_its_fault_and_they_come_likeliest_first(lower):
    model = random_model("couplets", 0, KNOWN, KNOWN, attention="aligned")
    upper = "海阔凭鱼跃"
    verdict = model.check(upper, lower)
    fault = verdict.faults[0]
    before, after = lower[: fault.position - 1], lower[fault.position :]
    mended = [before + replacement + after for replacement in fault.replacements]
    assert len(mended) == 5
    assert not any(judge(upper, line).faults for line in mended)
    scores = [model.score((upper, line)).log_prob for line in mended]
    assert scores == sorted(scores, reverse=True)
    assert len(verdict.weakest) == 3
    assert all(remark.replacements for remark in verdict.weakest)


def test_the_command_and_the_server_give_one_verdict(served, server):
    upper, lower = "春风雨", "秋天月"
    shown = run("check", served["poet"], upper, lower).stdout
    assert f"上联 {upper}\n下联 {lower}\n     平平仄\n" in shown and "lower 2: 风 and 天" in shown
    with httpx.Client(base_url=server, trust_env=False) as client:
        reply = client.post("check", json={"upper": upper, "lower": lower})
        assert [reply.json()] == run_json("check", served["poet"], upper, lower)
        for field, value in (("lower", " "), ("upper", "春" * 201), ("tones", "old")):
            refused = client.post("check", json={"upper": upper, "lower": lower, field: value})
            assert (refused.status_code, refused.json()["field"]) == (422, field)
    assert "has no `check`" in run("check", served["speller"], "a", "b", status=1).stderr


def test_a_closing_mark_repeats_and_swapped_lines_are_understood():
    model = random_model("couplets", 0, KNOWN, KNOWN)
    assert not model.check("海阔凭鱼跃", "天高任鸟飞。").faults
    assert "may be swapped" in model.check("天高任鸟飞", "海阔凭鱼跃").faults[0].message
    [fault] = model.check("千里江山千里月", "万家灯火一家春").faults
    assert fault.position == 5 and fault.message.endswith("goes at positions 1, 5.")
