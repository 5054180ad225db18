import pytest
from helpers import TINY, random_strings, spelled, write_pairs
from hypothesis import settings

import seqling

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def lexicon(tmp_path_factory):
    pairs = [(word, spelled(word)) for word in random_strings(600, alphabet="abcdeéfg")]
    return write_pairs(tmp_path_factory.mktemp("data") / "lexicon.tsv", pairs)


@pytest.fixture(scope="session")
def speller(lexicon):
    """A trained model that turns `abc` into `A B C`."""
    path = lexicon.with_name("speller.seqling")
    seqling.train("pairs", lexicon, path, steps=400, batch_size=32, ensemble=1, **TINY)
    return path
