"""Tones and scripts, against a rhyme table and a converter that share nothing with the search."""

import pytest
from helpers import random_model
from opencc import OpenCC

from benchmarks.couplets import rhyme_table
from seqling.errors import DataError
from seqling.jobs.couplets.characters import SIMPLIFIED, TRADITIONAL, converted, leans_of
from seqling.jobs.couplets.tones import read

PLAIN, FULL = "书风云鸟飞万马龙门乐东头发", "書風雲鳥飛萬馬龍門樂東頭發"


@pytest.mark.parametrize(
    ("line", "system", "tones"),
    [
        ("大漠孤烟直", "classical", "仄仄平平仄"),
        ("爆竹声中辞旧岁", "classical", "仄仄平平平仄仄"),
        ("书山有路勤为径", "classical", "平平仄仄平平仄"),
        ("書山有路勤為徑", "classical", "平平仄仄平平仄"),
        ("白日依山尽", "classical", "仄仄平平仄"),
        ("窗间联句，一醉", "classical", "平平平仄仄仄"),
        ("春风吹雪白花笑", "classical", "平平平仄仄平仄"),
        ("万里青竹迎旭日", "modern", "仄仄平平平仄仄"),
    ],
)
def test_a_line_is_read_in_the_system_that_it_fits(line, system, tones):
    found = read(line)
    assert (found.system, "".join(found.names), found.can_end) == (system, tones, True)


def test_a_given_system_is_kept_and_the_notice_needs_both():
    modern = read("大漠孤烟直", "modern")
    assert (modern.system, modern.names[-1], modern.can_end) == ("modern", "平", True)
    assert not read("长河落日圆").can_end
    assert "".join(modern.facing("白竹").names) == "平平"


def test_stressed_places_oppose_the_line_and_three_alike_are_avoided_at_the_end():
    assert read("海阔凭鱼跃").wanted == [0, 2, 0, -2, 14]
    assert read("山高，水远。").wanted == [0, -2, 0, 0, 14, 0]
    assert read("青山横北郭").wanted == [0, -2, -1.5, 2, 14]


def test_strict_tones_follow_the_system():
    model = random_model("couplets", 0)
    upper, lower = "爆竹声中辞旧岁", "梅花香里报新春"
    assert model.predict(upper, pattern=lower, strict_tones=True).tones == "classical"
    with pytest.raises(DataError, match="needs 仄 there, in modern tones"):
        model.predict(upper, pattern=lower, strict_tones=True, tones="modern")


def test_classical_tones_agree_with_the_pingshui_table():
    table = {own: tones for own, tones in rhyme_table().items() if len(tones) == 1}
    pairs = zip(table.values(), leans_of("".join(table))[0].tolist(), strict=True)
    agrees = [lean * min(tones) > 0 for tones, lean in pairs if abs(lean) == 2]
    assert len(agrees) > 6000 and sum(agrees) > 0.96 * len(agrees)


def test_variant_shapes_have_the_same_classical_tone():
    for shapes in ("絕絶绝", "說説说", "爲為为", "淨凈净"):
        assert len(set(leans_of(shapes)[0].tolist())) == 1, shapes


def test_scripts_convert_as_opencc_does():
    text = "万里乾坤，头发发财；皇后后来，天干物燥动干戈，一只船上云游，面条钟表"
    full = OpenCC("s2t").convert(text)
    assert (converted(text, TRADITIONAL), converted(full, SIMPLIFIED)) == (full, text)


@pytest.mark.parametrize(("own", "other"), [(PLAIN, FULL), (FULL, PLAIN)])
@pytest.mark.parametrize("seed", range(5))
def test_a_line_in_the_other_script_is_understood_and_answered_in_it(own, other, seed):
    model = random_model("couplets", seed, own, own, attention="aligned")
    native, foreign = (model.predict(s[0] + s[1] * 2, ban=s[2], pattern=s[3]) for s in (own, other))
    assert not foreign.unknown and foreign[0] == other[3] and foreign[1] == foreign[2]
    assert OpenCC("t2s").convert(foreign) == OpenCC("t2s").convert(native)
    assert not set(foreign) & set(own)
    scored = model.score((foreign.input, foreign)).log_prob
    assert (
        foreign.outputs[0].log_prob == pytest.approx(scored, abs=1e-3) == native.outputs[0].log_prob
    )


def test_two_traditional_characters_never_become_a_simplified_repeat():
    outputs = random_model("couplets", 0, "發髮風雲", "發髮風雲").predict("书门", nbest=20).outputs
    assert outputs and all(len(set(own.text)) == 2 for own in outputs)
