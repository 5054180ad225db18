"""Cases of (method, text, options), answered by Python, Node and Chromium. Tests use them too."""

import json
import math
import random
import shutil
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import seqling

PACKAGE = Path(__file__).parents[1] / "js"
_ANSWER = Path(__file__).with_name("answer.js")
ODD = [
    "", " ", "...", "<b>&amp;", "__proto__", "constructor ", "😀 👨‍👩‍👧 🇫🇷", "e\u0301 É ß İ Σ ǅ",
    "龘 한국어 ภาษา", "don’t DON'T l'é x-y", "Mr. A. Smith, e.g. 3.5! “Go.” he said", "a\nb\n\nc",
    "mail me@a.example or a dot com", "My password is hunter two, code 1234", "x" * 1001,
    "a\u00a0b", "\ufeffa b",
]  # fmt: skip


def _slipped(text, rng):
    at = rng.randrange(max(len(text) - 6, 0), len(text) or 1)
    middle = rng.choice(
        ["", text[at : at + 1] * 2, rng.choice(text or "a"), text[at : at + 1].upper()]
    )
    return text[:at] + middle + text[at + 1 :]


def _sampling(rng, number):
    options = [{}, {"temperature": 0}, {"temperature": 0.7}, {"top_k": 4}, {"top_p": 0.8}]
    return {"seed": number**3, **rng.choice(options), **rng.choice([{}, {"count": 2}])}


def cases_for(model, texts, seed=0):
    """Each text is asked in one of the ways that its job allows, and so are some odd ones."""
    rng, cases = random.Random(seed), []
    for number, text in enumerate([*texts, *ODD]):
        if model.job == "words":
            typed = text[: rng.randint(0, len(text))]
            typed = rng.choice([typed, typed, _slipped(typed, rng), _slipped(typed, rng) + " "])
            cases.append(
                (rng.choice(["suggest", "layer.suggest"]), typed, {"n": rng.choice([1, 3, 3, 6])})
            )
            cases.append(("layer.learn", rng.choice([text, _slipped(text, rng)]), {}))
            if number % 40 == 39:
                cases += [
                    ("layer.forget", rng.choice(text.split() or ["a"]), {}),
                    ("layer.reopen", "", {}),
                ]
        if model.job in ("words", "chars"):
            cases.append(("score", text, {}))
            if number % 5 == 0:
                start = text[: rng.randint(0, min(len(text), 12))]
                cases.append(("generate", start, {"length": 20, **_sampling(rng, number)}))
            continue
        options = [{}, {}, {"nbest": 3}, {"beam": 1}]
        if model.job == "couplets":
            fixed = rng.choice(rng.choice(texts))
            options += [{"upper": True}, {"tones": "modern"}, {"strict_tones": True, "nbest": 2}]
            options += [{"pattern": "?" + fixed, "strict_tones": number % 2 == 0}, {"ban": fixed}]
        else:
            options.append({"max_length": 4})
        cases.append(("predict", text, rng.choice(options)))
        if number % 4 == 0 and isinstance(best := _answer(model, None, "predict", text, {}), dict):
            target = rng.choice([str, partial(_slipped, rng=rng)])(
                "".join(o["text"] for o in best["outputs"])
            )
            cases.append(("score", f"{text}\t{target}", {}))
            cases += [("explain", [text, target], {})] * (0 < len(text.strip()) < 40)
    return cases


def _answer(model, layer, name, text, options):
    try:
        if name == "predict":
            return model.predictor(**options).predict([text])[0].as_json()
        if name == "explain":
            return asdict(model.predictor(**options).explain(*text, 10**6))
        if name == "generate":
            rests = ("".join(own) for own in model.stream(text, **options))
            texts = [{"text": text + own, "continuation": own} for own in rests]
            return texts if "count" in options else texts[0]
        found = getattr(layer if "." in name else model, name.removeprefix("layer."))(
            text, **options
        )
        return [*map(asdict, found)] if isinstance(found, list) else found and asdict(found)
    except seqling.SeqlingError:
        return "refused"


def in_python(model, cases, folder):
    path, found = Path(folder) / "layer.personal", []
    path.unlink(missing_ok=True)
    layer = model.personal(path) if model.job == "words" else None
    for case in cases:
        if case[0] == "layer.reopen":
            layer.save()
            layer = model.personal(path)
        found.append(None if case[0] == "layer.reopen" else _answer(model, layer, *case))
    return found


def in_node(export, cases):
    program = f"""
        import {{ load }} from "seqling";
        import {{ json }} from "node:stream/consumers";
        import {{ answer }} from "{_ANSWER.as_uri()}";
        const model = await load(process.argv[1]);
        console.log(JSON.stringify(await answer(model, await json(process.stdin))));"""
    command = ["node", "--input-type=module", "-e", program, Path(export).resolve()]
    done = subprocess.run(
        command, input=json.dumps(cases).encode(), capture_output=True, cwd=PACKAGE
    )
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()[-2000:]
    return json.loads(done.stdout)


def in_chromium(page, site, url, export, cases):
    """`page` is open on `url`, which serves the folder `site` from `export --page`."""
    shutil.copy(export, site / Path(export).name)
    shutil.copy(_ANSWER, site)
    program = """async ([url, name, cases]) => {
        const [{ load }, { answer }] = [await import(url + "seqling/index.js"),
            await import(url + "answer.js")];
        const model = await load(name);
        return JSON.stringify(await answer(model, JSON.parse(cases)).finally(model.release));
    }"""
    return json.loads(page.evaluate(program, [url, Path(export).name, json.dumps(cases)]))


def is_same(ours, theirs):
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(is_same(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, int | float):
        return math.isclose(ours, theirs, rel_tol=1e-4, abs_tol=1e-3)
    return ours == theirs


def differences(cases, expected, found):
    each = zip(cases, expected, found, strict=True)
    return [(case, ours, theirs) for case, ours, (theirs, _) in each if not is_same(ours, theirs)]


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def static_host(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/"
        finally:
            host.shutdown()
