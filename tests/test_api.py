"""Tests the Python interface as a whole: its errors, its public names and its types."""

import re
from pathlib import Path

import pytest
from mypy import api as mypy

import seqling


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        ("speller", lambda model: model.stream(), "has no `stream`"),
        ("speller", lambda model: model.evaluate(None), "The data is None"),
        ("speller", lambda model: model.score(None), "Give a string"),
        ("speller", lambda model: model.score(("a", 1)), "Give a string"),
        ("speller", lambda model: model.predict("a", prefer=["A"]), "path of a file"),
        ("typist", lambda model: model.suggest("a", foo=1), "no option named foo"),
        ("typist", lambda model: model.evaluate(3), "The data is 3"),
        ("typist", lambda model: model.predict("a"), "has no `predict`. Use suggest, personal,"),
        ("letters", lambda model: model.evaluate("a", targets="b"), "do not apply to chars"),
        ("letters", lambda model: seqling.export(model, None), "The output is None"),
        ("letters", lambda _: seqling.train("chars", None), "The data is None"),
        ("letters", lambda _: seqling.train("pairs", None), "The data is None"),
        ("letters", lambda _: seqling.load(None), "The model is None"),
    ],
)
def test_misuse_raises_our_own_error(served, name, call, message):
    with pytest.raises(seqling.SeqlingError, match=message):
        call(seqling.load(served[name]))


def test_an_error_carries_its_option(served):
    poet = seqling.load(served["poet"])
    for options in ({"beam": 0}, {"pattern": "??月"}, {"max_length": 3}, {"bean": 1}):
        with pytest.raises(seqling.SeqlingError) as caught:
            poet.predict("春风", **options)
        assert [caught.value.option] == list(options)


def test_the_model_classes_are_exported(served):
    classes = [seqling.PairsModel, seqling.CoupletsModel, seqling.WordsModel, seqling.CharsModel]
    assert [type(seqling.load(path)) for path in served.values()] == classes
    assert all(hasattr(seqling, name) for name in seqling.__all__)


@pytest.mark.parametrize("name", ["speller", "poet", "typist", "letters"])
def test_a_model_has_only_the_names_that_the_manual_gives(served, name):
    manual = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"`(?:model\.)?(\w+)[(`]", manual))
    model = seqling.load(served[name])
    public = {attribute for attribute in dir(model) if not attribute.startswith("_")}
    assert {"save", "score"} < public <= documented


def test_a_type_checker_knows_which_job_has_which_method(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(
        "import seqling\n"
        "seqling.train('chars', 'names.txt').generate()\n"
        "seqling.load('any.seqling').predict('a')\n"
        "seqling.train('pairs', 'words.tsv').generate()\n"
    )
    output, _, _ = mypy.run([str(program), "--follow-imports=silent", f"--cache-dir={tmp_path}"])
    assert re.findall(r"py:(\d+): error: (.*?)  ", output) == [
        ("4", '"PairsModel" has no attribute "generate"')
    ]
