"""Each recipe trains its tutorial's network, and saves an ordinary model."""

import pytest
from helpers import random_strings, run, run_json, write_pairs

import seqling
from seqling.recipes import LOREM


def test_next_word_memorises_its_sentence(tmp_path):
    printed = run("recipe", "next-word", "-o", tmp_path / "m", "--steps", 600).stdout
    assert "This run: 26 of 26 right" in printed and "memorising" in printed
    assert seqling.load(tmp_path / "m").suggest(LOREM[: LOREM.index("Ut")])[0].text == "Ut"


@pytest.mark.parametrize(
    ("name", "network"),
    [
        (
            "copy",
            {"attention": "none", "encoder_hidden": 25, "hidden": 50, "shared_embedding": True},
        ),
        ("couplets", {"attention": "additive", "bridge": "interleaved", "shared_embedding": False}),
        ("shakespeare", {"hidden": 128, "layers": 2, "residual": False}),
    ],
)
def test_a_recipe_saves_an_ordinary_model_with_the_tutorials_network(tmp_path, name, network):
    pairs = write_pairs(tmp_path / "d.tsv", [(word, word.upper()) for word in random_strings(200)])
    data = [] if name == "copy" else ["--data", pairs]
    [summary] = run_json("recipe", name, *data, "-o", tmp_path / "m", "--steps", 3)
    assert summary["results"] and summary["dev"]["loss"] > 0
    assert seqling.load(tmp_path / "m").info()["network"].items() >= network.items()


def test_a_copied_recipe_passed_to_config_trains_the_same_model(tmp_path):
    (tmp_path / "mine.toml").write_text(run("recipe", "shakespeare", "--show").stdout)
    (tmp_path / "d.txt").write_text(LOREM * 9)
    run("recipe", "shakespeare", "--data", tmp_path / "d.txt", "-o", tmp_path / "a", "--steps", 2)
    seqling.train(
        "chars", tmp_path / "d.txt", tmp_path / "b", config=tmp_path / "mine.toml", steps=2
    )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
