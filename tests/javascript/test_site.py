"""`export --page`, on a plain web host."""

import shutil

import pytest
from helpers import run
from playwright.sync_api import expect

import seqling


def test_the_page_answers_and_asks_for_nothing_once_it_is_loaded(page, site, speller):
    _, url = site
    page.goto(url)
    page.get_by_label("Input").fill("bead")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.keyboard.press("Enter")
    expect(page.locator(".choices span").first).to_have_text(seqling.load(speller).predict("bead"))
    expect(page.locator(".attention td")).to_have_count(25)
    assert page.title() == "speller" and not requests


@pytest.mark.parametrize("name", ["poet", "typist", "letters"])
def test_each_view_runs_in_the_page(page, site, served, tmp_path, name):
    root, url = site
    folder = root / name
    model = seqling.load(served[name])
    shutil.copytree(root, tmp_path / name)
    seqling.export(model, tmp_path / name / "model.onnx")
    shutil.move(tmp_path / name, folder)
    page.goto(f"{url}{name}/")
    if name == "poet":
        page.get_by_label("Upper line").fill("春風雨")
        page.keyboard.press("Enter")
        expect(page.locator(".lower")).to_have_text([*model.predict("春風雨")])
        expect(page.get_by_role("button", name="Check")).to_be_hidden()
    elif name == "typist":
        page.get_by_label("Type here").fill("the cwo")
        expect(page.locator(".bar button").first).to_have_text("cow")
    else:
        page.get_by_role("slider", name="Temperature").press("Home")
        page.get_by_role("button", name="Write").click()
        expect(page.locator(".written")).to_have_text(model.generate(length=1000, temperature=0))
    shutil.rmtree(folder)


def test_only_an_earlier_page_is_replaced_and_a_name_stays_text(site, speller, tmp_path):
    named = shutil.copy(speller, tmp_path / "<img src=x>.seqling")
    assert "has other files" in run("export", named, "-o", tmp_path, "--page", status=1).stderr
    assert "is a file" in run("export", named, "-o", named, "--page", status=1).stderr
    failed = run("export", named, "-o", tmp_path / "new", "--page", status=1, env={"PATH": ""})
    assert "Install Node.js" in failed.stderr and not (tmp_path / "new").exists()
    earlier_page, _ = site
    shutil.copytree(earlier_page, tmp_path / "old")
    run("export", named, "-o", f"{tmp_path}/old/", "--page")
    assert "<title>&lt;img src=x&gt;</title>" in (tmp_path / "old" / "index.html").read_text()


def test_its_copy_of_the_package_runs_in_a_worker(page, site):
    root, url = site
    (root / "worker.js").write_text(
        'import { load } from "./seqling/index.js";'
        'postMessage((await (await load("model.onnx")).predict("gab")).outputs[0].text);'
    )
    page.goto(url)
    program = """() => new Promise((resolve, reject) => Object.assign(
        new Worker("worker.js", { type: "module" }),
        { onmessage: ({ data }) => resolve(data), onerror: reject }))"""
    assert page.evaluate(program) == "G A B"
