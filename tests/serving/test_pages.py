"""The playground and the web example, in a real Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import EXAMPLES, serving
from playwright.sync_api import expect

import seqling

EXAMPLE = EXAMPLES / "web"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def playground(page, server):
    page.goto(server)
    expect(page.get_by_label("Input")).to_be_focused()
    yield page
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not page.locator("main img").count()


def test_pairs_by_keyboard_alone(playground, served):
    playground.keyboard.type("gab\n")
    outputs = seqling.load(served["speller"]).predict("gab", nbest=5).outputs
    expect(playground.locator(".choices span")).to_have_text([own.text for own in outputs])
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
    expect(playground.get_by_role("status")).to_contain_text("Never seen in training: < i m")
    expect(playground.locator(".answers")).to_contain_text(" | <(> | <1> | <)> | <>>")
    expect(playground.get_by_role("alert")).to_be_empty()


def test_couplets_with_an_input_method(playground, served):
    playground.get_by_label("Model").select_option("poet")
    playground.get_by_label("Fixed characters").fill("?月?")
    playground.get_by_label("Upper line").focus()
    asked = []
    playground.on("request", lambda request: asked.append(request.post_data_json))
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
    expect(playground.locator(".lower td")).to_have_text([*lower])
    expect(playground.locator(".tones").first.locator("td")).to_have_text([*"平平仄"])
    expect(playground.locator(".fixed")).to_have_text(["月"])
    assert [own["inputs"] for own in asked if "inputs" in own] == [["春风雨"]]


def test_words_are_suggested_while_typing_but_not_while_composing(playground, served):
    model = seqling.load(served["typist"])
    playground.get_by_label("Model").select_option("typist")
    box, bar = playground.get_by_label("Type here"), playground.locator(".bar button")
    box.press_sequentially("the c")
    wanted = [own.text for own in model.suggest("the c")]
    expect(bar).to_have_text(wanted)
    playground.keyboard.press("Tab")
    playground.keyboard.press("Enter")
    expect(box).to_have_value(typed := f"the {wanted[0]} ")
    expect(box).to_be_focused()
    expect(bar).to_have_text([own.text for own in model.suggest(typed)])

    asked = []
    playground.on("request", lambda request: asked.append(request.post_data_json["text"]))
    keyboard = playground.context.new_cdp_session(playground)
    keyboard.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    with playground.expect_response("**/suggest"):
        keyboard.send("Input.insertText", {"text": "你"})
    assert asked == [typed + "你"]


def test_taking_a_suggestion_replaces_only_a_word_that_grows_when_composed(page, tmp_path):
    word = "\u095bरा"  # NFC spells its first letter with two code points.
    seqling.train("words", [f"{own} {word}." for own in "abcdefghijkl"], tmp_path / "m", steps=2)
    with serving(tmp_path / "m") as (url, _):
        page.goto(url)
        with page.expect_response(lambda reply: word[0] in (reply.request.post_data or "")):
            page.get_by_label("Type here").fill("a " + word[0])
        page.locator(".bar button").filter(has_text="रा").click()
        expect(page.get_by_label("Type here")).to_have_value("a ज\u093cरा ")


def test_characters_stream_at_the_chosen_temperature(playground, served):
    playground.get_by_label("Model").select_option("letters")
    playground.get_by_label("Start with").fill(MARKUP)
    playground.get_by_role("slider").press("Home")
    expect(playground.locator("output")).to_have_text("0")
    playground.get_by_role("button", name="Write").click()
    wanted = seqling.load(served["letters"]).generate(MARKUP, length=1000, temperature=0)
    expect(playground.locator(".written")).to_have_text(wanted)
    expect(playground.get_by_role("button", name="Stop")).to_be_disabled()


def test_the_web_example_answers_as_predict_does(page, pair_cases, tmp_path):
    assert (EXAMPLE / "node_modules").is_dir(), "Run: npm ci --prefix examples/web"
    handler = partial(SimpleHTTPRequestHandler, directory=EXAMPLE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{files.server_port}/")
            for number, (model, texts) in enumerate(pair_cases):
                seqling.export(model, path := tmp_path / f"{number}.onnx")
                page.set_input_files("#file", path)
                expect(page.get_by_role("status")).to_have_text("Ready.", timeout=60_000)
                for text in texts:
                    for column, cell in enumerate(text.split("\t")):
                        page.locator("#columns input").nth(column).fill(cell)
                    expect(page.locator("#answers span").first).to_have_text(model.predict(text))
        finally:
            files.shutdown()
