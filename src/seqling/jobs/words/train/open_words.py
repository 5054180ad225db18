"""Builds a model's open vocabulary, and fits its weights on the dev set."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from seqling.ids import UNKNOWN, Doubles
from seqling.jobs.words.blocking import BlockList
from seqling.jobs.words.open_vocabulary.forms import CONTEXT_END, Forms, count_forms
from seqling.jobs.words.open_vocabulary.mixture import LIST_BY_ID, OpenVocabulary, OpenWeights
from seqling.jobs.words.open_vocabulary.spelling import BOUNDARY
from seqling.jobs.words.open_vocabulary.weighted import WeightedWords
from seqling.jobs.words.privacy.secrets import UNSPACED_SCRIPTS
from seqling.jobs.words.text import WordText
from seqling.modelfile.contents import Contents
from seqling.modelfile.storage import Arrays
from seqling.text.ngram import fit_weights
from seqling.text.vocabulary import Vocabulary, symbols_by_id

_MAX_WORDS_FOR_FORMS = 60_000
_WORD_WITH_FORMS = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}']--[{UNSPACED_SCRIPTS}]]{{1,40}}")
# A small dev set is not evidence enough to drop a source, so each counts this many tokens more.
_PRIOR_TOKENS = 2.0
# An independent list lacks some of any text's names and rare forms, and so covers less than this.
_OWN_LIST_COVERAGE = 0.98
_MIN_TELLING_WORDS = 100
_PLAIN_WORD = regex.compile(r"[\p{L}\p{M}]+")


def listed_words(new: Mapping[str, float], base: Contents | None) -> dict[str, float]:
    """Return the weights of the --from model's listed words and of new ones, commonest first."""
    if base is None or LIST_BY_ID not in base.tables:
        return dict(new)
    weights = WeightedWords.from_tables(base.tables, "listed").as_dict()
    # The table is normalized, so the unknown words' own weights give its scale.
    by_id = base.tables[LIST_BY_ID].astype(float)
    scale = sum(weights.values()) / by_id[UNKNOWN] if weights else 1.0
    for symbol, prob in zip(symbols_by_id(base.target_symbols), by_id.tolist(), strict=True):
        if symbol and prob:
            weights[symbol] = scale * prob
    return dict(sorted({**weights, **new}.items(), key=lambda item: -item[1]))


def is_made_from_dev(listed: set[str], dev_only: set[str], trained: Iterable[str]) -> bool:
    """Return whether a list has nearly all the dev words that the training text lacks.

    If those are too few to tell, it must have the `trained` words too. All are in lower case.
    """
    words = set(filter(_PLAIN_WORD.fullmatch, dev_only))
    if not words & listed:
        return False
    if len(words) < _MIN_TELLING_WORDS:
        words.update(filter(_PLAIN_WORD.fullmatch, trained))
    return len(words & listed) >= _OWN_LIST_COVERAGE * len(words)


def list_tables(
    listed: Mapping[str, float], text: WordText, vocabulary: Vocabulary, blocked: BlockList
) -> Arrays:
    """Return the tables of a list: its words that the network lacks, and its weights by id."""
    by_id = np.zeros(len(vocabulary))
    spellings: dict[str, str] = {}  # By the word in lower case. The commonest one stays.
    weights: dict[str, float] = {}
    for word, weight in listed.items():
        if word in blocked:
            continue
        [word_id] = text.encode([word], vocabulary)
        by_id[word_id] += weight
        if word_id == UNKNOWN:
            spelling = spellings.setdefault(text.casing.lower(word), word)
            weights[spelling] = weights.get(spelling, 0.0) + weight
    if not by_id.any():
        return {}
    tables = WeightedWords.of(weights).to_tables("listed")
    return tables | {LIST_BY_ID: (by_id / by_id.sum()).astype(np.float32)}


def form_tables(
    word_counts: Counter[str],
    listed: Mapping[str, float],
    min_count: int,
    text: WordText,
    blocked: BlockList,
    base: Contents | None,
) -> Arrays:
    """Return the stems and endings of the text's words, of the list's, and of the --from model.

    None is a `blocked` word, and no stem and ending make one.
    """
    if blocked.hashes:  # Nothing shows which forms such a list would block.
        return {}
    text_words: Counter[str] = Counter()
    for word, count in word_counts.most_common(_MAX_WORDS_FOR_FORMS):
        text_words[text.casing.lower(word)] += count
    # Where rare words are private, the list is counted apart, or it would lift one past min_count.
    groups = [text_words] if min_count == 1 else [text_words, Counter()]
    for word in listed:
        if len(groups[-1]) >= _MAX_WORDS_FOR_FORMS:
            break
        if word not in blocked:
            groups[-1][text.casing.lower(word)] += min_count  # A listed word is no secret.
    stems: Counter[str] = Counter()
    endings: Counter[str] = Counter()
    for group in groups:
        words = {word: count for word, count in group.items() if _WORD_WITH_FORMS.fullmatch(word)}
        group_stems, group_endings = count_forms(words, min_count)
        stems |= group_stems
        endings |= group_endings
    if base:
        earlier = Forms.from_tables(base.tables)
        stems |= Counter(earlier.stems.as_dict())
        endings |= Counter(earlier.endings.as_dict())
    endings = Counter(
        {
            entry: count
            for entry, count in endings.items()
            if entry.partition(CONTEXT_END)[2] not in blocked
        }
    )
    all_endings = [entry[1:] for entry in endings if entry.startswith(CONTEXT_END)]
    is_blocked = blocked.makes_blocked_word(all_endings)
    allowed = {stem: count for stem, count in stems.items() if not is_blocked(stem)}
    if not (allowed and endings):
        return {}
    return Forms(WeightedWords.of(allowed), WeightedWords.of(endings)).to_tables()


def fit_open_weights(
    open_vocabulary: OpenVocabulary,
    ids: NDArray[np.int32],
    model_probs: Doubles,
    unknown_words: Sequence[str],
    lists_more: bool = False,
) -> OpenWeights:
    """Return the weights that make dev tokens likeliest.

    `model_probs` are for `ids`. `unknown_words` are those behind UNKNOWN, in lower case. If the
    model `lists_more` words than `open_vocabulary` does, listed words always keep some share.
    """
    by_id = open_vocabulary.list_probs_by_id
    sources = [
        model_probs,
        (ids == UNKNOWN).astype(float),
        *([] if by_id is None else [by_id[ids]]),
    ]
    _, unknown_floor, *whole_list = fit_weights(np.array(sources), _PRIOR_TOKENS).tolist()

    listed, forms = open_vocabulary.listed_probs, open_vocabulary.forms
    probs = {
        "spelling": [
            open_vocabulary.spelling.probability(word + BOUNDARY) for word in unknown_words
        ]
    }
    if listed or lists_more:
        probs["listed"] = [listed.get(word, 0.0) for word in unknown_words]
    if forms.stems.words:
        probs["forms"] = [forms.complete(word, 0).exact_prob for word in unknown_words]
    shares = fit_weights(np.array(list(probs.values())), _PRIOR_TOKENS).tolist()
    return OpenWeights(unknown_floor, sum(whole_list, 0.0), **dict(zip(probs, shares, strict=True)))
