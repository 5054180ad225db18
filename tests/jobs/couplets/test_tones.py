"""Tests tones and scripts against an independent rhyme table and an independent converter."""

import pytest
from helpers import random_model
from opencc import OpenCC

from benchmarks.couplets import rhyme_table
from seqling.errors import DataError
from seqling.jobs.couplets.characters import SIMPLIFIED, TRADITIONAL, convert_script, leans_of
from seqling.jobs.couplets.tones import read_tones

SIMPLIFIED_FORMS = "书风云鸟飞万马龙门乐东头发"
TRADITIONAL_FORMS = "書風雲鳥飛萬馬龍門樂東頭發"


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
    reading = read_tones(line)
    assert (reading.system, "".join(reading.tone_names), reading.can_end) == (system, tones, True)


def test_a_given_system_is_kept_and_the_notice_needs_both():
    modern = read_tones("大漠孤烟直", "modern")
    assert (modern.system, modern.tone_names[-1], modern.can_end) == ("modern", "平", True)
    assert not read_tones("长河落日圆").can_end
    assert "".join(modern.facing("白竹").tone_names) == "平平"


def test_stressed_places_oppose_the_line_and_three_alike_are_avoided_at_the_end():
    assert read_tones("海阔凭鱼跃").wanted == [0, 2, 0, -2, 14]
    assert read_tones("山高，水远。").wanted == [0, -2, 0, 0, 14, 0]
    assert read_tones("青山横北郭").wanted == [0, -2, -1.5, 2, 14]


def test_strict_tones_follow_the_system():
    model = random_model("couplets", 0)
    upper, lower = "爆竹声中辞旧岁", "梅花香里报新春"
    assert model.predict(upper, pattern=lower, strict_tones=True).tones == "classical"
    with pytest.raises(DataError, match="needs 仄 there, in modern tones"):
        model.predict(upper, pattern=lower, strict_tones=True, tones="modern")


def test_classical_tones_agree_with_the_pingshui_table():
    table_tones = {
        character: min(tones) for character, tones in rhyme_table().items() if len(tones) == 1
    }
    classical_leans, _ = leans_of("".join(table_tones)).tolist()
    agrees = [
        lean * tone > 0
        for tone, lean in zip(table_tones.values(), classical_leans, strict=True)
        if abs(lean) == 2  # Only one reading.
    ]
    assert len(agrees) > 6000
    assert sum(agrees) > 0.96 * len(agrees)


def test_variant_shapes_have_the_same_classical_tone():
    for shapes in ("絕絶绝", "說説说", "爲為为", "淨凈净"):
        classical_leans, _ = leans_of(shapes).tolist()
        assert len(set(classical_leans)) == 1, shapes


def test_scripts_convert_as_opencc_does():
    simplified = "万里乾坤，头发发财；皇后后来，天干物燥动干戈，一只船上云游，面条钟表"
    traditional = OpenCC("s2t").convert(simplified)
    assert convert_script(simplified, TRADITIONAL) == traditional
    assert convert_script(traditional, SIMPLIFIED) == simplified


@pytest.mark.parametrize(
    ("native_forms", "foreign_forms"),
    [(SIMPLIFIED_FORMS, TRADITIONAL_FORMS), (TRADITIONAL_FORMS, SIMPLIFIED_FORMS)],
)
@pytest.mark.parametrize("seed", range(5))
def test_a_line_in_the_other_script_is_understood_and_answered_in_it(
    native_forms, foreign_forms, seed
):
    model = random_model("couplets", seed, native_forms, native_forms, attention="aligned")

    def answer_in(forms):
        first, repeated, banned, fixed = forms[:4]
        return model.predict(first + repeated * 2, ban=banned, pattern=fixed)

    native, foreign = answer_in(native_forms), answer_in(foreign_forms)
    assert not foreign.unknown
    assert foreign[0] == foreign_forms[3]  # The pattern, as it was typed.
    assert foreign[1] == foreign[2]
    assert OpenCC("t2s").convert(foreign) == OpenCC("t2s").convert(native)
    assert not set(foreign) & set(native_forms)
    scored = pytest.approx(model.score((foreign.input, foreign)).log_prob, abs=1e-3)
    assert foreign.outputs[0].log_prob == scored
    assert native.outputs[0].log_prob == scored


def test_two_traditional_characters_never_become_a_simplified_repeat():
    outputs = random_model("couplets", 0, "發髮風雲", "發髮風雲").predict("书门", nbest=20).outputs
    assert outputs and all(len(set(output.text)) == 2 for output in outputs)
