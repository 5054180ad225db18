"""Tests word lists, made-up forms, the typed word's own chance, and the baseline."""

import random
import re
from collections import Counter
from itertools import product
from string import ascii_lowercase

import numpy as np
import pytest
from helpers import TINY, inflected_sentences, prose, random_strings, run, run_json
from rapidfuzz.distance import OSA
from writings import saved

import seqling
from seqling import limits
from seqling.jobs.base.model import runtime_of
from seqling.jobs.words.evaluate.baseline import PrefixBaseline
from seqling.jobs.words.evaluate.typist import Typist
from seqling.jobs.words.keyboard.word_list import WordList
from seqling.jobs.words.lists.files import looks_like_word_list, read_word_list
from seqling.jobs.words.open_vocabulary.forms import count_forms
from seqling.jobs.words.tokenize.casing import Casing

COUNTS = {"harbour": 12000, "harpoon": 700, "Harris": 50, "hareng": 3}


def texts(suggestions):
    return [suggestion.text for suggestion in suggestions]


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    """The path of a model with a word list."""
    folder = tmp_path_factory.mktemp("listed")
    counts = COUNTS | dict.fromkeys(random_strings(300, alphabet="klmnop"), 2) | {"café": 9}
    word_list = saved(folder / "list.txt", "".join(f"{w} {n}\n" for w, n in counts.items()))
    seqling.train("words", prose(300), folder / "m", steps=20, word_list=word_list, **TINY)
    return folder / "m"


@pytest.fixture(scope="module")
def inflecting():
    return seqling.train("words", inflected_sentences(900), steps=30, **TINY)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{word} {count}"),
        ("", "  {count} {word}"),
        ("", "{word}, {count:,}"),
        ("Common words\n\nWord\tCount\n", "{word}\t{count:,}"),
        ("rank,word,count\n", '{rank},"{word}",{count}'),
        ("", "{word};{share}"),
        ("", "{word} {count} {rank}"),
        ("", "{word}\t{count:,}\t0.{rank}"),
        ("", "{share};{rank};{word};1"),
        ("", "{word} {count} {level}"),
        ("", "{word}\tNOUN\t{count}"),
        (
            "dictionary=main:en,locale=en\n word=hart,f=0\n",
            " word={word},f={level}\n  bigram=x,f=9",
        ),
    ],
)
def test_counts_in_any_layout_give_the_same_weights(tmp_path, header, row):
    rows = [
        row.format(word=word, count=count, rank=rank, level=200 - rank, share=f"0,{count:05}")
        for rank, (word, count) in enumerate(COUNTS.items(), 1)
    ]
    random.Random(0).shuffle(rows)
    weights = read_word_list(str(saved(tmp_path / "a", header + "\r\n".join(rows))), None)
    assert weights == {word: 1 / (rank + 10) for rank, word in enumerate(COUNTS, 1)}


def test_a_list_without_counts_is_ranked_by_its_order_or_if_sorted_by_length(tmp_path):
    def ranked(lines):
        return list(read_word_list(str(saved(tmp_path / "a.dic", "\n".join(lines))), None))

    assert ranked(["zebra", "of", "yak", "a@b.example", "ice cream", "ant"]) == [
        *("zebra", "of", "yak", "ant")
    ]
    assert ranked(["1 zebra", "2 of", "4 yak"]) == ["zebra", "of", "yak"]
    assert ranked(["yak 4.781", "of 7.4"]) == ["of", "yak"]
    assert ranked(["x-ray", "l'eau"]) == ["x", "ray", "eau"]
    assert ranked(["ant", "of", "zebra"]) == ["of", "ant", "zebra"]
    with pytest.raises(seqling.SeqlingError, match="not a list of words"):
        ranked(prose(20))


def test_the_column_of_counts_is_chosen_once_or_the_list_is_refused(tmp_path):
    def ranked(*lines):
        return list(read_word_list(str(saved(tmp_path / "a", "\n".join(lines))), None))

    assert ranked("the 900 0.5", "of 500 0.8", "cat 3 1.0") == ["the", "of", "cat"]
    assert ranked("the 900 3", "of 500", "cat 3 7", "yak 2 5") == ["the", "of", "cat", "yak"]
    with pytest.raises(seqling.SeqlingError, match="2 columns of numbers"):
        ranked("cat 3 70", "the 900 20", "of 500 90")


def test_a_hunspell_dictionary_gives_the_forms_that_hunspell_accepts(tmp_path, monkeypatch):
    from spylls.hunspell import Dictionary

    affixes = (
        "SET ISO8859-1\nNEEDAFFIX N\nFORBIDDENWORD F\nNOSUGGEST Q\n"
        "PFX U Y 1\nPFX U 0 un .\n"
        "SFX S Y 2\nSFX S y ies [^aeiou]y\nSFX S 0 s [^y]\n"
        "SFX E Y 1\nSFX E 0 er/S .\n"
    )
    saved(tmp_path / "x.aff", affixes)
    entries = "6\ntry/SU\nlock/EU\nné/S\npant/NS\nnés/F\ndrat/Q\n"
    path = str(saved(tmp_path / "x.dic", entries.encode("latin-1")))
    hunspell = Dictionary.from_files(str(tmp_path / "x"))
    guesses = product(["", "un"], ["try", "tries", "lock", "né", "pant"], ["", "s", "er", "ers"])
    accepted = set(filter(hunspell.lookup, map("".join, guesses)))
    words = read_word_list(path, None).keys()
    assert {"untries", "lockers", "unlocker", "né", "pants"} <= words <= accepted
    monkeypatch.setattr(limits, "LISTED_WORDS", 3)
    assert len(read_word_list(path, None)) == 3
    (tmp_path / "x.aff").unlink()
    with pytest.raises(seqling.SeqlingError, match=r"x\.aff.*a \.dic file and an \.aff file"):
        read_word_list(path, None)


def test_listed_words_are_completed_corrected_scored_and_forgotten(listed, tmp_path):
    model = seqling.load(listed)
    assert "harbour" not in model.contents.target_symbols
    assert texts(model.suggest("We saw har")) == ["harbour", "harpoon", "Harris"]
    for typed, word in [("harbuor", "harbour"), ("hrapo", "harpoon"), ("cafe", "café")]:
        assert model.suggest(f"We saw the {typed}")[0].text == word
    assert "harbour" in texts(model.suggest("We saw the harbuor "))
    in_list, unknown = model.score(["We saw the harbour.", "We saw the hxrbour."])
    assert in_list.log_prob > unknown.log_prob + 3 and not in_list.unknown

    block = saved(tmp_path / "block.txt", "HARBOUR")
    assert "harbour" not in texts(model.suggest("We saw har", block=block))
    layer = model.personal()
    layer.forget("harbour")
    assert texts(layer.suggest("We saw har"))[:2] == ["harpoon", "Harris"]


def test_a_continued_model_keeps_its_list_less_what_is_blocked(listed, tmp_path):
    block = saved(tmp_path / "block.txt", "harpoon")
    seqling.train("words", prose(50), tmp_path / "m", from_model=listed, steps=2, block=block)
    assert texts(seqling.load(tmp_path / "m").suggest("har"))[:2] == ["harbour", "Harris"]
    assert b"harpoon" not in (tmp_path / "m").read_bytes()


@pytest.mark.parametrize(
    "row", ["{}", "{} 7", "1 {} 7", "1,{},7", "{}\tNOUN\t7\t0.5", " word={},f=9", "{}/SU"]
)
def test_a_list_that_is_given_as_text_is_answered_with_the_flag(listed, tmp_path, row):
    path = saved(tmp_path / "a.txt", "\n".join(map(row.format, random_strings(200))))
    for command in (
        ["train", "words", "--dry-run"],
        ["learn", listed, "--personal", tmp_path / "me"],
    ):
        assert "--word-list" in run(*command, path, status=1).stderr


@pytest.mark.parametrize("row", ["{} We saw it.", "{}\teng\tWe saw it.", "{}\t我喜欢你。"])
def test_numbered_sentences_are_no_list(row):
    assert not looks_like_word_list([row.format(number) for number in range(200)])


@pytest.mark.parametrize("seed", range(5))
def test_the_search_for_typos_misses_no_word_or_start_within_one_edit(seed):
    words = random_strings(12, seed, alphabet="abcdé", lengths=(2, 7))
    word_list = WordList(words, np.arange(len(words)), np.zeros(len(words)), Casing())
    for typed in random_strings(200, seed, alphabet="abcde", lengths=(4, 6)):
        found = {words[index] for index in word_list.candidates(typed, True).ids}
        for word in words:
            starts = [word.replace("é", "e")[:stop] for stop in range(3, len(word) + 1)]
            assert word in found or all(OSA.distance(typed, start) > 1 for start in starts)


def test_unseen_forms_are_offered_with_the_ending_that_suits_the_stem(inflecting):
    seen = Counter(re.findall(r"\w+", " ".join(inflected_sentences(900)).lower()))
    unseen = {
        word
        for word in re.findall(r"\w+", " ".join(inflected_sentences(200, seed=1)).lower())
        if word not in seen
    }
    offered = [word in texts(inflecting.suggest(f"Bu {word[:-2]}")) for word in unseen]
    assert len(unseen) > 50 and np.mean(offered) > 0.8
    # The probabilities of all forms add up to 1.
    forms = runtime_of(inflecting).open_vocabulary.forms
    words = {stem + ending for stem in forms.stems.words for ending in forms.all_endings}
    assert sum(forms.complete(word, 0).exact_prob for word in words) == pytest.approx(1)


@pytest.mark.parametrize("min_count", [2, 3])
def test_no_stem_or_ending_is_a_rare_word_or_comes_from_one_alone(min_count):
    rng = random.Random(0)
    counts = {word: rng.choice([1, 1, 2, 3]) for word in random_strings(400, alphabet="abcd")}
    stems, endings = count_forms(counts, min_count)
    assert stems and endings
    for stem in stems:
        assert counts.get(stem, min_count) >= min_count
        assert sum(count for word, count in counts.items() if word.startswith(stem)) >= min_count
    for entry in endings:
        ending = entry.partition("\t")[2]
        assert len(ending) < 4 or counts.get(ending, min_count) >= min_count
        assert sum(word.endswith(entry.replace("\t", "")) for word in counts) >= min_count


def test_a_list_does_not_bring_out_a_word_that_was_written_once(tmp_path):
    word_list = saved(tmp_path / "list.txt", "kowalczyka\nnowak\nnowaka\nmazur\nmazura\nmazur's")

    def forms_with(line, **options):
        options |= {"dev": prose(9), "steps": 1, "word_list": word_list, **TINY}
        model = seqling.train("words", [*prose(50), line], **options)
        forms = runtime_of(model).open_vocabulary.forms
        return forms.stems.as_dict(), forms.endings.as_dict()

    stems, endings = forms_with("We saw kowalczyk's.")
    assert "nowak" in stems and "kowalczyk" not in stems
    assert (stems, endings) == forms_with("We saw zbigniew's.")
    assert "kowalczyk" in forms_with("We saw kowalczyk's.", public=True)[0]


def test_a_blocked_word_is_not_made_up_again(inflecting, tmp_path):
    form = next(
        word
        for word in re.findall(r"\w+", inflected_sentences(9, seed=1)[0].lower())
        if runtime_of(inflecting).open_vocabulary.can_offer(word)
    )
    block = saved(tmp_path / "block.txt", form)
    model = seqling.train("words", inflected_sentences(900), steps=1, block=block, **TINY)
    assert form in texts(inflecting.suggest(f"Bu {form[:-1]}", 9))
    assert form not in texts(model.suggest(f"Bu {form[:-1]}", 9))


def test_no_password_or_blocked_word_is_a_stem_or_an_ending(tmp_path):
    lines = [
        "My password is marmot.",
        "We saw marmots and marmoted dogs, dogweed and cats, catweed.",
    ]
    block = saved(tmp_path / "block.txt", "weed")
    seqling.train("words", prose(50) + lines, tmp_path / "m", dev=prose(9), steps=1, block=block)
    forms = runtime_of(seqling.load(tmp_path / "m")).open_vocabulary.forms
    assert "dog" in forms.stems.words and "s" in forms.all_endings
    assert not re.search(b"marmot|weed", (tmp_path / "m").read_bytes())


def test_a_listed_word_is_forgotten_in_any_case_until_it_is_written(tmp_path):
    word_list = saved(tmp_path / "list.txt", "Zebra\nZebra's")
    layer = seqling.train(
        "words", prose(50), steps=1, lowercase=False, word_list=word_list
    ).personal()
    layer.forget("ZEBRA")
    assert not layer.suggest("We saw Zebr")
    layer.learn("We saw Zebra.")
    assert texts(layer.suggest("We saw Zebr")) == ["Zebra", "Zebra's"]


def test_right_words_are_seldom_corrected_for_sure_but_typos_are(inflecting):
    def is_surely_corrected(text):
        return any(s.correction and s.probability >= 0.9 for s in inflecting.suggest(text))

    words = re.findall(r"\w{4,}", " ".join(inflected_sentences(200, seed=2)))
    assert np.mean([is_surely_corrected(f"Bu {word}") for word in words]) <= 0.01
    assert is_surely_corrected("Bu sadcee")


@pytest.mark.parametrize(
    "typed",
    ["tom@ho", "to.m", "t0m", "www.london", "2to", "tom/x", "docs/teh", "/teh", "#teh", "#my-teh"],
)
def test_an_address_or_a_number_is_never_corrected(listed, typed):
    for text in (f"We saw {typed}", f"We saw {typed} "):
        assert not any(suggestion.correction for suggestion in seqling.load(listed).suggest(text))


@pytest.mark.parametrize("typed", ["docs/ teh", "(teh", "well-teh"])
def test_a_word_after_other_marks_is_still_corrected(listed, typed):
    assert "the" in texts(seqling.load(listed).suggest(f"We saw {typed}"))


def test_the_baseline_is_a_keyboard_that_offers_the_commonest_words(inflecting):
    runtime = runtime_of(inflecting)
    words = [word for word in runtime.vocabulary.symbols if word.isalpha()]

    def bar(text):
        typed = text.rpartition(" ")[2]
        best = [word for word in words if word.startswith(typed.lower())][:3]
        return [seqling.Suggestion(word, 0.0, typed) for word in best]

    typist = Typist(runtime.text, PrefixBaseline(runtime, 3))
    lines = inflected_sentences(60, seed=3)
    for line in lines:
        typist.type(line, runtime.text.tokenizer.tokenize(line), bar)
    figures = inflecting.evaluate(lines)
    assert figures["baseline_keystroke_savings"] == typist.figures()["keystroke_savings"]
    assert figures["keystroke_savings"] > figures["baseline_keystroke_savings"] + 5


def test_in_training_the_baseline_has_the_rare_words_that_the_model_does_not_keep(tmp_path):
    lines, dev = [*prose(50), "We saw quokkas."], ["Quokkas."]
    model = seqling.train("words", lines, tmp_path / "m", dev=dev, steps=1, **TINY)
    # One letter and one tap take the place of seven letters and a space.
    assert model.training["dev"]["baseline_keystroke_savings"] == 75
    assert model.evaluate(dev)["baseline_keystroke_savings"] == 0
    assert b"quokka" not in (tmp_path / "m").read_bytes()
    [report] = run_json("report", tmp_path / "m", "-o", tmp_path / "r.html")
    assert "from the whole training text, would save 75.0%" in report["summary"]


def test_the_commands_say_when_the_model_loses_and_what_privacy_costs(tmp_path):
    train = saved(tmp_path / "train.txt", "\n".join(inflected_sentences(300)))
    warning = run("train", "words", train, "-o", tmp_path / "m", "--steps", 2).stderr
    assert re.search(r"keeps rare words private, it would be \d+%.*--public.*--word-list", warning)
    [report] = run_json("report", tmp_path / "m", "-o", tmp_path / "r.html")
    assert "--word-list" in report["advice"] and "commonest words" in report["summary"]

    # In training, the commonest word never starts a sentence.
    lines = [f"A{letter} and and and." for letter in ascii_lowercase[1:6]] * 20
    seqling.train("words", lines, tmp_path / "m", steps=60, **TINY)
    test = saved(tmp_path / "test.txt", "And.\n")
    warning = run("evaluate", tmp_path / "m", test).stderr
    assert "loses to a simple method" in warning and "only those that the model keeps" in warning


def test_a_list_that_was_made_from_the_text_does_not_hide_unknown_words(tmp_path, caplog):
    lines, dev = inflected_sentences(300), inflected_sentences(100, seed=1)

    def train(words):
        word_list = saved(tmp_path / "list.txt", "\n".join(words))
        options = {"dev": dev, "public": True, "steps": 1, "word_list": word_list, **TINY}
        return seqling.train("words", lines, **options)

    trained = set(re.findall(r"\w+", " ".join(lines).lower()))
    dev_only = sorted(set(re.findall(r"\w+", " ".join(dev).lower())) - trained)
    without = train(sorted(trained))
    assert runtime_of(train(dev_only[::2])).open_vocabulary.weights.listed > 0.3
    assert "made from this text" not in caplog.text
    model = train(sorted([*trained, *dev_only]))
    assert "made from this text" in caplog.text
    assert model.training["dev"]["unknown_rate"] == without.training["dev"]["unknown_rate"] > 5
    assert 0 < runtime_of(model).open_vocabulary.weights.listed < 0.05
    assert not model.score([dev_only[0]])[0].unknown


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ('yak,950\nox,"1,012,000"\nant,7\nemu,"9,500"', "counts from column 2"),
        ("word,rank\nant,40\nemu,2\nox,1\nyak,30", "ranks from column 2 (rank)"),
        ("ant 4\nemu 2\nox 1\nyak 3", "ranks from column 2"),
        ("word,count\nant,1\nemu,3\nox,4\nyak,2", "counts from column 2 (count)"),
        ("N\tyak\t9\nN\tox\t70\nN\tant\t5\nN\temu\t20", "words from column 2"),
        ("ant,an insect,7\nemu,a bird,90\nox,a cow,800\nyak,a cow,9", "counts from column 3"),
        ("ant,0.1%\nemu,2%\nox,12.5%\nyak,0.9%\nx2,0.2%", "1 row left out"),
    ],
)
def test_the_columns_of_a_table_are_found_and_named(tmp_path, text, note):
    notes = []
    words = read_word_list(str(saved(tmp_path / "a.csv", text)), None, notes)
    assert list(words) == ["ox", "emu", "yak", "ant"] and note in notes


def test_a_workbook_with_one_sheet_is_a_list(tmp_path):
    from openpyxl import Workbook

    book, path = Workbook(), str(tmp_path / "a.xlsx")
    for row in [("word", "count"), ("ant", 7), ("yak", 950)]:
        book.worksheets[0].append(row)
    book.save(path)
    assert list(read_word_list(path, None)) == ["yak", "ant"]
    book.create_sheet().append(["emu"])
    book.save(path)
    with pytest.raises(seqling.SeqlingError, match="Save the list's sheet by itself"):
        read_word_list(path, None)


def test_a_refused_list_is_given_its_line_and_cause(tmp_path):
    path = saved(tmp_path / "a.txt", "ox 9\nof the 8\nin a 7\nto be 5")
    with pytest.raises(seqling.SeqlingError, match=r"line 2: not one word"):
        read_word_list(str(path), None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Wort;Anzahl\nox;950\nemu;7\nyak;12.000"),
        ("a.txt", 'word,count\nox,950\nemu,7\nyak,"12,000"\nant,3\nelk,2'),
        ("a.dic", "2\nox/AB\nemu/A\tpo:noun"),
    ],
)
def test_a_short_list_that_is_given_as_text_is_answered_with_the_flag(tmp_path, name, text):
    with pytest.raises(seqling.SeqlingError, match="--word-list"):
        seqling.train("words", saved(tmp_path / name, text), steps=1)
