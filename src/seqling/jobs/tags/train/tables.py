"""Builds the tables that a tagger's file holds beside its weights."""

from typing import Any

from seqling.jobs.tags.characters import Alphabet
from seqling.jobs.tags.labels import Column, Conditions
from seqling.jobs.tags.reading.sentence import Sentence
from seqling.jobs.tags.text import as_table, from_table
from seqling.jobs.tags.train import columns as column_rules
from seqling.jobs.tags.train.splitting import learn_splitter
from seqling.modelfile.contents import Contents
from seqling.modelfile.storage import Arrays


def model_tables(
    columns: list[Column],
    train: list[Sentence],
    alphabet: Alphabet,
    conditions: Conditions,
    base: Contents | None,
) -> Arrays:
    """Return the model's tables. New entries of a lookup replace those of the --from model."""
    lookups: dict[str, Any] = {
        "lemmas": column_rules.lemma_lookups(columns, train),
        "baseline": column_rules.baseline_lookups(columns, train),
    }
    if base:
        lookups = _merged({name: from_table(base.tables[name]) for name in lookups}, lookups)
    return {
        **{name: as_table(lookup) for name, lookup in lookups.items()},
        **{f"alphabet.{name}": table for name, table in alphabet._asdict().items()},
        **{f"conditions.{name}": table for name, table in conditions._asdict().items()},
        "splitter": learn_splitter(train, alphabet, base.tables["splitter"] if base else None),
    }


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return old | {
        key: _merged(old.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in new.items()
    }
