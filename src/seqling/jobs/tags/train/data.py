"""Prepares the data of a tags run: its sentences as features and target ids, and its tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqling import limits
from seqling.errors import DataError
from seqling.ids import END, IGNORED, RESERVED, UNKNOWN, Doubles, Ids
from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.data import Data, fingerprint
from seqling.jobs.tags import features
from seqling.jobs.tags.characters import SHAPES, Alphabet, new_alphabet
from seqling.jobs.tags.confidence import UNCALIBRATED
from seqling.jobs.tags.labels import EDITS, LABELS, READINGS, Column, Conditions
from seqling.jobs.tags.network import alphabet_of
from seqling.jobs.tags.reading.sentence import NO_LABEL, Sentence
from seqling.jobs.tags.text import TagText
from seqling.jobs.tags.train.examples import TagsRequest, labelled_pieces, read_examples
from seqling.jobs.tags.train.splitting import learn_contractions
from seqling.jobs.tags.train.tables import model_tables
from seqling.modelfile.layout import NEIGHBOUR_CLASSES
from seqling.options import TrainOptions
from seqling.text.vocabulary import Sequences, Vocabulary

_MAX_FEATURES = 30_000  # Each step updates them all.
_MAX_EPOCHS = 120
_MIN_STEPS = 600
_LENGTH_JITTER = 3
_SHOWN_WORDS = 12
# Features are hidden at random, or the network would never learn to do without them. A feature seen
# n times is hidden with the chance RARITY / (RARITY + n), and a word loses all but its shape.
_RARITY = 6.0
_MIN_FEATURE_DROPOUT = 0.1
_WORD_DROPOUT = 0.2
_SHAPE_CLASSES = RESERVED + len(SHAPES)
_KIND_NOUNS = {LABELS: "labels", EDITS: "edits of the word", READINGS: "readings of a few words"}


@dataclass(frozen=True, kw_only=True)
class TagsData(Data):
    """Labelled sentences. A row of `targets` has the numbers of a sentence's words."""

    text: TagText
    features: list[str]
    labels: Ids  # [N, groups], beside `targets.ids`.
    conditions: Conditions
    # By the number of a word:
    word_hashes: Ids
    word_features: Ids
    word_classes: Ids
    feature_dropout: Doubles  # By source id.
    dev: list[Sentence]

    @property
    def source_symbols(self) -> list[str]:
        """The features that the network knows."""
        return self.features

    @property
    def words(self) -> int:
        """The number of words in one epoch."""
        return len(self.targets.ids) - len(self.targets)

    @property
    def tokens(self) -> int:
        """The size of an epoch. A word costs about as much as four tokens of other jobs."""
        return 4 * self.words

    @cached_property
    def target_counts(self) -> Ids:
        """How often each class is a target."""
        return np.bincount(self.labels[self.labels != IGNORED], minlength=len(self.target))

    def max_steps(self, batch_size: int) -> float:
        """Return the step after which little data has nothing more to teach."""
        return max(_MAX_EPOCHS * len(self.targets) / batch_size, _MIN_STEPS)

    def tokens_per_step(self, batch_size: int) -> float:
        """Return the mean number of labelled words in a batch."""
        rows = len(self.targets)
        return min(batch_size, rows) * int((self.labels != IGNORED).any(axis=1).sum()) / rows

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        """Yield batches of sentences of similar length, with some of their features hidden."""
        lengths, ends = self.targets.lengths, self.targets.ends
        all_rows = bucketed(
            lengths, options.batch_size, options.seed, first_step, length_jitter=_LENGTH_JITTER
        )
        has_conditions = self.conditions.places.any()
        for step, rows in enumerate(all_rows, first_step):
            rng = np.random.default_rng([options.seed, step])
            offsets = np.arange(lengths[rows].max() - 1)[:, None]
            # Padding repeats the END of its row. [T, B]
            places = np.minimum(ends[rows] - lengths[rows] + offsets, ends[rows] - 1)
            words = self.targets.ids[places]
            source = self.word_features[words]
            is_hidden = rng.random(source.shape) < self.feature_dropout[source]
            is_hidden |= (rng.random(words.shape) < _WORD_DROPOUT)[:, :, None]
            is_hidden[:, :, : features.SHAPE_FEATURES] = False
            allowed = self.conditions.allowed(self.word_hashes[words]) if has_conditions else None
            yield Batch(
                self.labels[places],
                np.where(is_hidden, UNKNOWN, source),
                allowed=allowed,
                word_classes=self.word_classes[words],
            )


def prepare(request: TagsRequest) -> TagsData:
    """Read the sentences, choose the columns and the features, and turn both into ids."""
    base = request.base
    documents, columns, train, dev = read_examples(request)
    earlier_text = request.inherited_text(TagText)
    alphabet = alphabet_of(base) if base else new_alphabet()

    pieces = [piece for sentence in train for piece in labelled_pieces(sentence)]
    vocabulary = Vocabulary(word for piece in pieces for word in piece.words)
    rows = Sequences.of(vocabulary.encode(piece.words) for piece in pieces)
    word_counts = np.bincount(rows.ids, minlength=len(vocabulary))[RESERVED:]
    word_hashes = features.hash_words(vocabulary.symbols, alphabet)
    known, word_features, feature_counts = _number_features(word_hashes, word_counts, request)
    word_hashes, word_features = (
        np.pad(array, ((RESERVED, 0), (0, 0)), constant_values=END)
        for array in (word_hashes, word_features)
    )
    conditions = Conditions.of(columns, alphabet)
    text = _text_settings(columns, train, earlier_text)
    words = sum(len(sentence.words) for sentence in train)
    return TagsData(
        accounts=[document.account for document in documents],
        facts={
            "sentences": f"{len(train):,} to train on, with {words:,} words; {len(dev):,} for dev",
            "columns": "; ".join(map(_described, columns)),
        },
        examples=[_shown(sentence) for sentence in train[:3]],
        fingerprints={"training data": _fingerprint(train), "dev data": _fingerprint(dev)},
        text=text,
        target=Vocabulary(symbol for column in columns for symbol in column.symbols),
        targets=rows,
        tables=model_tables(columns, train, alphabet, conditions, base),
        earlier_examples=request.earlier_examples,
        features=features.symbols_of(known),
        labels=_label_ids(pieces, columns, word_hashes[rows.ids], conditions),
        conditions=conditions,
        word_hashes=word_hashes,
        word_features=word_features,
        word_classes=_word_classes(vocabulary.symbols, text.common_words, alphabet),
        feature_dropout=np.maximum(_RARITY / (_RARITY + feature_counts), _MIN_FEATURE_DROPOUT),
        dev=dev,
    )


def _number_features(
    word_hashes: Ids, word_counts: Ids, request: TagsRequest
) -> tuple[Ids, Ids, Ids]:
    """Return the features to learn, the source ids of each word's, and the count of each id."""
    weights = np.repeat(word_counts, features.FEATURE_COUNT)
    seen, indices = np.unique(word_hashes.ravel(), return_inverse=True)
    counts = np.bincount(indices, weights) * (seen != features.ABSENT)
    commonest = np.argsort(-counts, kind="stable")[:_MAX_FEATURES]
    known = np.sort(seen[commonest[counts[commonest] >= (request.options.min_count or 2)]])
    if request.resumed:
        known = features.hashes_of(request.resumed.source_symbols).astype(np.int64)
    elif request.base:
        old = features.hashes_of(request.base.source_symbols)
        room = max(limits.VOCABULARY - len(old), 0)
        known = np.union1d(old, np.setdiff1d(known, old)[:room])
    if not len(known):
        raise DataError(
            "Too little data: no word is common enough. Add text, or lower --min-count."
        )
    ids = np.where(np.isin(word_hashes, known), known.searchsorted(word_hashes) + RESERVED, UNKNOWN)
    return known, ids, np.bincount(ids.ravel(), weights, RESERVED + len(known))


def _label_ids(
    pieces: list[Sentence], columns: list[Column], hashes: Ids, conditions: Conditions
) -> Ids:
    """Return the target ids [N, groups], with a row for the END of each piece too."""
    words = [word for piece in pieces for word in (*piece.words, "")]

    def labels_in(name: str) -> list[str | None]:
        return [label for piece in pieces for label in (*piece.labels[name], None)]

    ids = np.hstack([column.encode(words, labels_in(column.name)) for column in columns])
    # Python and the graph disagree on the lower case of a few letters.
    targets = np.maximum(ids, END)
    found = np.take_along_axis(hashes, conditions.places.argmax(axis=0)[targets], axis=1)
    required = conditions.hashes[targets]
    return np.where((required == 0) | (found == required), ids, IGNORED)


def _word_classes(words: list[str], common_words: list[str], alphabet: Alphabet) -> Ids:
    """Return each word's class: its own if it is common, or else the shape of its first letter."""
    classes = {word: index for index, word in enumerate(common_words, _SHAPE_CLASSES)}
    shapes = alphabet.shapes.take([ord(word[0]) for word in words], mode="clip").tolist()
    known = map(classes.get, map(str.lower, words), shapes)
    return np.array([*[IGNORED] * RESERVED, *known])


def _text_settings(
    columns: list[Column], train: list[Sentence], earlier: TagText | None
) -> TagText:
    contractions, endings = learn_contractions(train)
    counts = Counter(word.lower() for sentence in train for word in sentence.words)
    common_words = [word for word, _ in counts.most_common(NEIGHBOUR_CLASSES - _SHAPE_CLASSES)]
    return TagText(
        columns=[column.name for column in columns],
        kinds=[column.kind for column in columns],
        group_sizes=[list(map(len, column.groups)) for column in columns],
        common_words=earlier.common_words if earlier else common_words,
        contractions=(earlier.contractions if earlier else {}) | contractions,
        endings=(earlier and earlier.endings) or endings,
        calibration=[UNCALIBRATED] * (len(columns) + 1),
    )


def _described(column: Column) -> str:
    noun = _KIND_NOUNS.get(column.kind, f"labels of spans in {column.kind}")
    return f"{column.name}, with {len(column.symbols):,} {noun}"


def _shown(sentence: Sentence) -> str:
    rows = zip(sentence.words, *sentence.labels.values(), strict=True)
    words = ["/".join(cell or NO_LABEL for cell in row) for row in rows]
    return " ".join(words[: _SHOWN_WORDS // len(sentence.labels) + 1])


def _fingerprint(sentences: Sequence[Sentence]) -> str:
    return fingerprint(repr((sentence.words, sentence.labels)) for sentence in sentences)
