"""The playground, in a real Chromium."""

import re

import pytest
from helpers import random_model, random_strings, serving
from playwright.sync_api import expect

import seqling

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def playground(page, server):
    """The open page, which must stay as narrow as a phone and never render a user's markup."""
    page.goto(server)
    expect(page.get_by_label("Input")).to_be_focused()
    yield page
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not page.locator("main img").count()


def test_pairs_by_keyboard_alone(playground, served):
    playground.keyboard.type("gab\n")
    outputs = seqling.load(served["speller"]).predict("gab", nbest=5).outputs
    expect(playground.locator(".choices span")).to_have_text([output.text for output in outputs])
    expect(playground.locator(".attention td")).to_have_count(16)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        playground.keyboard.press(key)
    expect(playground.locator("th[scope=row]")).to_have_text([*outputs[1].text.split(), "end"])


def test_markup_stays_text_and_a_refusal_is_shown(playground):
    playground.get_by_label("Input").fill("a" * 1001)
    playground.keyboard.press("Enter")
    expect(playground.get_by_role("alert")).to_contain_text("past the limit")
    playground.get_by_label("Input").fill(MARKUP)
    playground.keyboard.press("Enter")
    expect(playground.get_by_role("status")).to_contain_text("never seen in training: i m")
    expect(playground.locator(".list")).to_contain_text(" | <(> | <1> | <)> | <>>")
    expect(playground.get_by_role("alert")).to_be_empty()


def test_couplets_with_an_input_method(playground, served):
    playground.get_by_label("Model").select_option("poet")
    playground.get_by_label("Fixed characters").fill("?月")
    playground.get_by_label("Upper line").focus()
    bodies = []
    playground.on("request", lambda request: bodies.append(request.post_data_json))
    keyboard = playground.context.new_cdp_session(playground)
    keyboard.send(
        "Input.imeSetComposition", {"text": "chun", "selectionStart": 4, "selectionEnd": 4}
    )
    keyboard.send(
        "Input.dispatchKeyEvent",
        {"type": "keyDown", "text": "\r", "key": "Enter", "windowsVirtualKeyCode": 229},
    )
    keyboard.send("Input.insertText", {"text": "春风雨"})
    playground.keyboard.press("Enter")
    lower = seqling.load(served["poet"]).predict("春风雨", pattern="?月?")
    expect(playground.locator(".lower")).to_have_text([*lower])
    expect(playground.locator(".upper-tone")).to_have_text([*"平平仄"])
    expect(playground.locator(".fixed")).to_have_text(["月"])
    assert [body["inputs"] for body in bodies if "inputs" in body] == [["春风雨"]]


def test_words_are_suggested_while_typing(playground, served):
    model = seqling.load(served["typist"])
    playground.get_by_label("Model").select_option("typist")
    box = playground.get_by_label("Type here")
    bar = playground.locator(".bar button")
    box.press_sequentially("the c")
    wanted = [suggestion.text for suggestion in model.suggest("the c")]
    expect(bar).to_have_text(wanted)
    playground.keyboard.press("Tab")
    playground.keyboard.press("Enter")
    typed = f"the {wanted[0]} "
    expect(box).to_have_value(typed)
    expect(box).to_be_focused()
    expect(bar).to_have_text([suggestion.text for suggestion in model.suggest(typed)])


@pytest.fixture
def typing(playground):
    """The words view's text box, and a function that takes a suggestion from its bar."""
    playground.get_by_label("Model").select_option("typist")
    box = playground.get_by_label("Type here")

    def take(word):
        playground.get_by_role("button", name=word, exact=True).click()

    return box, take


def test_punctuation_takes_the_place_of_a_words_space_and_a_word_can_be_undone(typing):
    box, take = typing
    box.press_sequentially("the cr")
    take("crab")
    expect(box).to_have_value("the crab ")
    box.press("Control+z")
    expect(box).to_have_value("the cr")
    box.press("End")
    take("crab")
    expect(box).to_have_value("the crab ")
    box.press_sequentially(". a .")
    expect(box).to_have_value("the crab. a .")
    box.fill("the cr")
    take("crab")
    expect(box).to_have_value("the crab ")
    box.press_sequentially("'s")
    expect(box).to_have_value("the crab's")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("the cr|ab sat", "the crab |sat"),
        ("the cr|ow, then", "the crab|, then"),
        ("the cr| sat", "the crab |sat"),
        ("the cr|-like", "the crab|-like"),
    ],
)
def test_a_word_taken_in_mid_text_replaces_the_whole_word(typing, text, wanted):
    box, take = typing
    box.fill(text.replace("|", ""))
    for _ in text.partition("|")[2]:
        box.press("ArrowLeft")
    take("crab")
    expect(box).to_have_value(wanted.replace("|", ""))
    box.press(";")
    expect(box).to_have_value(wanted.replace(" |", "; ").replace("|", ";"))


def test_the_bar_follows_a_dragged_caret_and_a_composition(typing, playground):
    box, take = typing
    box.fill("cr")
    box.press("End")
    box.press_sequentially(" the the the do")
    expect(playground.locator(".bar button").first).to_have_text("dog")
    corner = box.bounding_box()
    playground.mouse.move(corner["x"] + 300, corner["y"] + 20)
    playground.mouse.down()
    playground.mouse.move(corner["x"] + 1, corner["y"] + 20, steps=5)
    expect(playground.locator(".bar button").first).to_have_text("the", ignore_case=True)
    playground.mouse.up()

    box.fill("the ")
    keyboard = playground.context.new_cdp_session(playground)
    keyboard.send("Input.imeSetComposition", {"text": "cr", "selectionStart": 2, "selectionEnd": 2})
    expect(playground.locator(".bar button").first).to_have_text("crab")
    take("crab")
    expect(box).to_have_value("the crab ")


def test_text_is_kept_while_another_model_is_shown(typing, playground):
    box, _ = typing
    box.fill("the d")
    for name in ("poet", "typist"):
        playground.get_by_label("Model").select_option(name)
    expect(box).to_have_value("the d")
    expect(playground.locator(".bar button").first).to_have_text("dog")


def test_a_phrase_and_a_list_are_answered_word_by_word_in_plain_words(playground):
    playground.get_by_label("Input").fill("gab, bead\n\na\tb\n" + "fade\n" * 12)
    playground.keyboard.press("Enter")
    expect(playground.locator(".list td:first-child")).to_have_text(
        ["gab, bead", "gab", "bead", "a b", *["fade"] * 12]
    )
    expect(playground.locator(".word").first).to_contain_text(re.compile(r"G A B.*sure \(\d+%\)"))
    expect(playground.locator(".refused")).to_contain_text("takes 1 source column")
    expect(playground.get_by_role("status")).to_be_empty()


def test_a_couplet_is_controlled_checked_and_all_visible(playground, served):
    playground.get_by_label("Model").select_option("poet")
    model = seqling.load(served["poet"])
    upper = playground.get_by_label("Upper line")
    playground.get_by_label("Forbidden").fill("秋，愁")
    line = "春风，" * 12
    upper.fill(line)
    upper.press("Enter")
    expect(playground.locator(".lower")).to_have_text([*model.predict(line, ban="秋")])
    expect(playground.get_by_role("status")).to_contain_text("looks like a lower line")
    assert playground.locator(".lower").evaluate_all(
        "cells => cells.every(cell => cell.getBoundingClientRect().right < innerWidth)"
    )
    playground.get_by_label("Fixed").fill("秋")
    upper.press("Enter")
    expect(playground.get_by_role("alert")).to_contain_text("but “Forbidden characters” forbids it")

    upper.fill("春风雨")
    playground.get_by_label("Lower line").fill("秋天云")
    playground.get_by_role("button", name="Check").click()
    expect(playground.locator(".fault")).to_have_text(["天"])
    expect(playground.locator(".readings")).to_be_hidden()
    best, second = model.check("春风雨", "秋天云").faults[0].replacements[:2]
    playground.get_by_label("Forbidden").fill(best)
    playground.get_by_role("button", name="Check").click()
    expect(playground.locator(".faults button").first).to_have_text(second)
    playground.locator(".faults button").first.click()
    expect(playground.locator(".faults")).to_have_text("None.")
    upper.fill("春水长")
    playground.get_by_role("button", name="Check").click()
    expect(playground.locator(".readings")).to_contain_text("长 counts as oblique")


def test_tags_chinese_and_names(page, pair_cases, tmp_path):
    _, _, (inflector, _) = pair_cases
    inflector.save(tmp_path / "forms")
    lines = [f"{word}，我喜欢你。" for word in random_strings(30)]
    seqling.train("words", lines, tmp_path / "zh", steps=2)
    random_model("chars", 0, text={"read_as": "items", "longest_item": 1}).save(tmp_path / "items")
    with serving(tmp_path / "forms", tmp_path / "zh", tmp_path / "items") as (url, _):
        page.goto(url)
        page.get_by_label("Word", exact=True).fill("cab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("Fill in “Tags” first.")
        page.get_by_label("Tags").fill("N")
        page.get_by_role("button", name="PL", exact=True).click()
        expect(page.get_by_label("Tags")).to_have_value("N;PL")
        page.get_by_label("Tags").fill("n PL")
        page.keyboard.press("Enter")
        expect(page.locator(".choices span").first).to_have_text("cabs")
        page.locator(".hint button").click()
        expect(page.get_by_label("Tags")).to_have_value(re.compile("N;(SG|PL)"))

        page.get_by_label("Model").select_option("zh")
        box = page.get_by_label("Type here")
        box.fill("我喜欢你")
        with page.expect_response(lambda reply: reply.request.post_data_json["text"] == "我喜"):
            box.press("ArrowLeft")
            box.press("ArrowLeft")
        page.get_by_role("button", name="喜欢").click()
        page.wait_for_function("() => document.activeElement.selectionStart === 3")
        expect(box).to_have_value("我喜欢你")

        page.get_by_label("Model").select_option("items")
        page.get_by_role("button", name="Write").click()
        expect(page.get_by_role("alert")).to_contain_text("or tick “Allow copies”", timeout=30_000)
        page.get_by_label("Allow copies").check()
        page.get_by_role("button", name="Write").click()
        expect(page.locator(".written b")).to_have_count(20)


def test_taking_a_suggestion_replaces_only_a_word_that_grows_when_composed(page, tmp_path):
    word = "\u095bरा"  # NFC spells its first letter with two code points.
    lines = [f"{letter} {word}." for letter in "abcdefghijkl"]
    seqling.train("words", lines, tmp_path / "m", steps=2)
    with serving(tmp_path / "m") as (url, _):
        page.goto(url)
        with page.expect_response(lambda reply: word[0] in (reply.request.post_data or "")):
            page.get_by_label("Type here").fill("a " + word[0])
        page.locator(".bar button").filter(has_text="रा").click()
        expect(page.get_by_label("Type here")).to_have_value("a ज\u093cरा ")


def test_a_taken_word_gets_the_models_separator(page, tmp_path):
    lines = [f"{subject}\u200bចង់ទៅ\u200bផ្សារ។" for subject in ("គាត់", "យើង")] * 20
    seqling.train("words", lines, tmp_path / "m", steps=2)
    with serving(tmp_path / "m") as (url, _):
        page.goto(url)
        page.get_by_label("Type here").fill("គា")
        page.get_by_role("button", name="គាត់").click()
        box = page.get_by_label("Type here")
        page.wait_for_function("box => box.value.length > 2", arg=box.element_handle())
        assert box.input_value() == "គាត់\u200b"


def test_characters_stream_at_the_chosen_temperature(playground, served):
    playground.get_by_label("Model").select_option("letters")
    playground.get_by_label("Start with").fill(MARKUP)
    playground.get_by_role("slider", name="Temperature").press("Home")
    expect(playground.locator("output")).to_have_text("0")
    playground.get_by_role("button", name="Write").click()
    wanted = seqling.load(served["letters"]).generate(MARKUP, length=1000, temperature=0)
    expect(playground.locator(".written")).to_have_text(wanted)
    expect(playground.get_by_role("button", name="Stop")).to_be_disabled()


def test_a_tagger_shows_coloured_labels_and_spans(page, tagger, name_finder):
    with serving(tagger, name_finder) as (url, _):
        page.goto(url)
        page.get_by_label("Text to label").fill(f"le kamixy kami le kami.\n\n{MARKUP}")
        page.keyboard.press("Enter")
        labels = page.locator(".sentences p").first.locator("small")
        expect(labels).to_have_text(
            ["DET", "le", "NOUN", "kami", "VERB", "kami", "DET", "le", "NOUN", "kami", "PUNCT", "."]
        )
        colours = labels.evaluate_all(
            "all => all.map((one) => getComputedStyle(one).backgroundColor)"
        )
        assert len(set(colours[::2])) == 4 and not page.locator("main img").count()
        page.get_by_label("lemma").uncheck()
        expect(labels).to_have_text(["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"])

        page.get_by_label("Model").select_option("names")
        page.get_by_label("Text to label").fill("Dr. Fazo Wave kami le kami in Hazev.")
        page.get_by_role("button", name="Label").click()
        expect(page.locator(".span > small")).to_have_text(["PER", "LOC"])
        expect(page.locator(".span bdi")).to_have_text(["Fazo", "Wave", "Hazev"])
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
