"""Makes calls to a model, and answers them in Python, Node and Chromium, to compare the results.

The benchmarks and the tests both use this module. answer.js is its JavaScript half.
"""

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
from typing import Any, NamedTuple

import seqling

PACKAGE = Path(__file__).parents[1] / "js"
_ANSWER_SCRIPT = Path(__file__).with_name("answer.js")
_LAYER_PREFIX = "layer."
# Awkward inputs, which every model is given after its own.
ODD = [
    "", " ", "...", "<b>&amp;", "__proto__", "constructor ", "😀 👨‍👩‍👧 🇫🇷", "e\u0301 É ß İ Σ ǅ",
    "龘 한국어 ภาษา", "don’t DON'T l'é x-y", "Mr. A. Smith, e.g. 3.5! “Go.” he said", "a\nb\n\nc",
    "mail me@a.example or a dot com", "My password is hunter two, code 1234", "x" * 1001,
    "a\u00a0b", "\ufeffa b",
]  # fmt: skip


class Case(NamedTuple):
    """One call to a model. A plain tuple of the same three values will do as well."""

    method: str  # With the prefix "layer.", a method of the personal layer.
    input: str | list[str]  # `explain` takes a source and a target.
    options: dict[str, Any]


def cases_for(model, texts, seed=0):
    """Return calls of the model's methods, with random options, on `texts` and on `ODD`."""
    rng = random.Random(seed)
    cases = []
    for index, text in enumerate([*texts, *ODD]):
        if model.job == "words":
            cases += _keyboard_cases(text, index, rng)
        if model.job in ("words", "chars"):
            cases += _language_model_cases(text, index, rng)
        elif model.job == "tags":
            cases += _tagging_cases(model, text, rng)
        else:
            cases.append(Case("predict", text, _search_options(model.job, texts, index, rng)))
            if index % 4 == 0:
                cases += _scoring_cases(model, text, rng)
    return cases


def _with_slip(text, rng):
    """Return the text with one of its last six characters dropped, doubled, replaced or capital."""
    position = rng.randrange(max(len(text) - 6, 0), len(text) or 1)
    character = text[position : position + 1]
    replacement = rng.choice(["", character * 2, rng.choice(text or "a"), character.upper()])
    return text[:position] + replacement + text[position + 1 :]


def _keyboard_cases(text, index, rng):
    """Return calls that ask for suggestions partway through a text, and then learn it."""
    prefix = text[: rng.randint(0, len(text))]
    typed = rng.choice([prefix, prefix, _with_slip(prefix, rng), _with_slip(prefix, rng) + " "])
    cases = [
        Case(rng.choice(["suggest", "layer.suggest"]), typed, {"n": rng.choice([1, 3, 3, 6])}),
        Case("layer.learn", rng.choice([text, _with_slip(text, rng)]), {}),
    ]
    if index % 40 == 39:
        cases.append(Case("layer.forget", rng.choice(text.split() or ["a"]), {}))
        cases.append(Case("layer.reopen", "", {}))
    return cases


def _language_model_cases(text, index, rng):
    """Return a call that scores a text and, for every fifth text, one that continues its start."""
    cases = [Case("score", text, {})]
    if index % 5 == 0:
        prompt = text[: rng.randint(0, min(len(text), 12))]
        options = {"length": 20, "seed": index**3}
        options |= rng.choice(
            [{}, {"temperature": 0}, {"temperature": 0.7}, {"top_k": 4}, {"top_p": 0.8}]
        )
        options |= rng.choice([{}, {"count": 2}])
        cases.append(Case("generate", prompt, options))
    return cases


def _tagging_cases(model, text, rng):
    """Return calls that label a text, and that score its labels, which may be given a slip."""
    columns = ",".join(rng.sample(model.contents.text.columns, 1))
    options = rng.choice([{}, {}, {"tokenized": True}, {"labels": columns}])
    answer = str(model.predict(text))
    return [Case("predict", text, options), Case("score", _with_slip(answer, rng), {})]


def _search_options(job, texts, index, rng):
    """Return random options for the `predict` of a pairs or couplets model."""
    choices = [{}, {}, {"nbest": 3}, {"beam": 1}]
    if job == "couplets":
        character = rng.choice(rng.choice(texts))
        choices += [
            {"upper": True},
            {"tones": "modern"},
            {"strict_tones": True, "nbest": 2},
            {"pattern": "?" + character, "strict_tones": index % 2 == 0},
            {"ban": character},
        ]
    else:
        choices.append({"max_length": 4})
    return rng.choice(choices)


def _scoring_cases(model, source, rng):
    """Return calls that score and explain the model's answer, which may be given a slip."""
    answer = _call(model, None, "predict", source, {})
    if answer == "refused":
        return []
    target = "".join(output["text"] for output in answer["outputs"])
    if rng.choice([False, True]):
        target = _with_slip(target, rng)
    cases = [Case("score", f"{source}\t{target}", {})]
    if 0 < len(source.strip()) < 40:
        cases.append(Case("explain", [source, target], {}))
    return cases


def _call(model, layer, method, text, options):
    """Return the result of one call in the JavaScript package's form, or "refused" for an error."""
    try:
        if method == "predict":
            [answer] = model.predictor(**options).predict([text])
            return answer.as_json()
        if method == "explain":
            source, target = text
            return asdict(model.predictor(**options).explain(source, target, max_cells=10**6))
        if method == "generate":
            continuations = ["".join(pieces) for pieces in model.stream(text, **options)]
            samples = [{"text": text + rest, "continuation": rest} for rest in continuations]
            return samples if "count" in options else samples[0]
        receiver = layer if method.startswith(_LAYER_PREFIX) else model
        result = getattr(receiver, method.removeprefix(_LAYER_PREFIX))(text, **options)
    except seqling.SeqlingError:
        return "refused"
    if isinstance(result, list):
        return [asdict(item) for item in result]
    return None if result is None else asdict(result)


def in_python(model, cases, folder):
    """Return Python's result for each case. A words model keeps its personal layer in `folder`."""
    layer_path = Path(folder) / "layer.personal"
    layer_path.unlink(missing_ok=True)
    layer = model.personal(layer_path) if model.job == "words" else None
    results = []
    for method, text, options in cases:
        if method == "layer.reopen":
            layer.save()
            layer = model.personal(layer_path)
            results.append(None)
        else:
            results.append(_call(model, layer, method, text, options))
    return results


def in_node(export, cases):
    """Return Node's result for each case, paired with its time in milliseconds."""
    program = f"""
        import {{ load }} from "seqling";
        import {{ json }} from "node:stream/consumers";
        import {{ answer }} from "{_ANSWER_SCRIPT.as_uri()}";
        const model = await load(process.argv[1]);
        console.log(JSON.stringify(await answer(model, await json(process.stdin))));"""
    command = ["node", "--input-type=module", "-e", program, Path(export).resolve()]
    process = subprocess.run(
        command, input=json.dumps(cases).encode(), capture_output=True, cwd=PACKAGE
    )
    assert (process.returncode, process.stderr) == (0, b""), process.stderr.decode()[-2000:]
    return json.loads(process.stdout)


def in_chromium(page, site, url, export, cases):
    """Return Chromium's result for each case, paired with its time in milliseconds.

    `page` must be open on `url`, which serves the folder `site` from `export --page`.
    """
    shutil.copy(export, site / Path(export).name)
    shutil.copy(_ANSWER_SCRIPT, site)
    program = """async ([url, name, cases]) => {
        const { load } = await import(url + "seqling/index.js");
        const { answer } = await import(url + "answer.js");
        const model = await load(name);
        return JSON.stringify(await answer(model, JSON.parse(cases)).finally(model.release));
    }"""
    return json.loads(page.evaluate(program, [url, Path(export).name, json.dumps(cases)]))


def is_same(expected, actual):
    """Return whether two JSON values are equal, apart from the rounding of their numbers."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if expected.keys() != actual.keys():
            return False
        return all(is_same(expected[key], actual[key]) for key in expected)
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(is_same, expected, actual))
    if isinstance(expected, float) and isinstance(actual, int | float):
        return math.isclose(expected, actual, rel_tol=1e-4, abs_tol=1e-3)
    return expected == actual


def differences(cases, expected_results, timed_results):
    """Return (case, expected, actual) for each case that JavaScript answered differently."""
    rows = zip(cases, expected_results, timed_results, strict=True)
    return [
        (case, expected, actual)
        for case, expected, (actual, _time) in rows
        if not is_same(expected, actual)
    ]


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def static_host(folder):
    """Serve a folder's files on a free local port, and yield the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/"
        finally:
            host.shutdown()
