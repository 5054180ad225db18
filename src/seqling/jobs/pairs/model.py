"""A trained pairs model: answering and measuring."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from seqling import limits
from seqling.errors import DataError
from seqling.ids import SKIP
from seqling.jobs.base.bulk import Result, in_batches
from seqling.jobs.base.model import Model, Predictor
from seqling.jobs.base.seq2seq.codec import Source
from seqling.jobs.base.seq2seq.model import Answered, Lexicon, Seq2SeqModel
from seqling.jobs.pairs import JOB
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.chunks import (
    alternatives,
    cut_alike,
    in_context,
    out_of_context,
    sentences_of,
    stretches,
    with_margins,
)
from seqling.jobs.pairs.predict.confidence import USUAL, Ranked
from seqling.jobs.pairs.predict.rules import OpenRules, PairRules, SteppingRules
from seqling.jobs.pairs.predict.running_text import RunningText
from seqling.jobs.pairs.predict.search import Breadth, Found, Searcher
from seqling.jobs.pairs.predict.word_by_word import Listed, WordByWord
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.transducer.actions import Steps
from seqling.jobs.pairs.transducer.alignment import standing_at
from seqling.modelfile.contents import Contents
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath, check_length
from seqling.reading.pairs import Pair
from seqling.reading.texts import TextData
from seqling.results import Answer, Doubt, Explanation, Figures, Output, Score, percent
from seqling.runtime.attention import Weighing, attention_of
from seqling.runtime.graph import Value
from seqling.text import units
from seqling.text.hashed import holds
from seqling.text.units import composed
from seqling.text.vocabulary import Sequences

if TYPE_CHECKING:
    from seqling.jobs.pairs.predict.preferences import Preferences

log = logging.getLogger(__name__)
MARGIN = 5.0  # In nats. At 3, one answer in 300 is not that of a search with no margin.
EDITED_PIECE = 200
# How far the longest source is taken to be above the mean, where a file does not say.
_LONGEST_OVER_MEAN = 2.5


class PairsModel(Seq2SeqModel[PairSearch]):
    commands = ("predict", "lexicon", "review", "score", "evaluate")
    kind, text_class, search_class = JOB, PairText, PairSearch

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(PairText)
        self.listed = {self.lexicon_key(s): own for s, own in self.text.corrections.items()}

    @cached_property
    def running_text(self) -> RunningText | None:
        """Only a model that was trained on single words has it."""
        takes_phrases = self.text.takes_phrases and " " in self.codec.source.ids
        takes_words = self.text.source_units == ["characters"] and not takes_phrases
        return RunningText(self.codec) if takes_words else None

    def description(self) -> dict[str, Any]:
        names, tags = self.text.chosen_columns[:-1], [*self.codec.tags]
        own = {"names": names, "tags": tags, "example": self.text.example}
        return super().description() | own

    def has_seen(self, source: str) -> bool:
        """Whether it was trained on this source. A format 1 model cannot tell."""
        seen = self.contents.tables.get("seen")
        return seen is not None and holds(seen, source.replace("’", "'"))

    @cached_property
    def steps(self) -> Steps | None:
        is_stepping = self.contents.network.is_stepping
        return Steps.of(self.codec, self.contents.tables) if is_stepping else None

    @cached_property
    def longest_source(self) -> int:
        """In tokens."""
        if self.text.longest_source or not self.contents.training:
            return self.text.longest_source or limits.PAIR_CHARACTERS
        dev = self.contents.record.dev
        mean_target = dev["tokens"] / dev["examples"] - 1
        return math.ceil(_LONGEST_OVER_MEAN * mean_target * 1.5 / max(self.text.length_ratio, 0.01))

    def rules(self, max_length: Value) -> PairRules:
        if self.steps is None:
            return OpenRules(self.codec, self.text, max_length, self.longest_source)
        return SteppingRules(self.codec, self.text, max_length, self.steps, self.contents.tables)

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self.contents, self.rules)

    def predictor_for(self, search: PairSearch, lexicon: Lexicon) -> Predictor:
        self._preferences(search.prefer)  # A bad file is refused before any input is read.
        plain = replace(super().predictor_for(search, lexicon), longest=search.max_length or 0)
        if self.running_text is None:
            return plain
        listed = Listed(self, lexicon)
        by_word = WordByWord(self.running_text, plain.answer_all, listed, search.nbest)
        return replace(plain, answer_all=by_word.answer_all, reads_words=True)

    def _preferences(self, path: str | None) -> "Preferences | None":
        if path is None:
            return None
        from seqling.jobs.pairs.predict.preferences import read_preferences

        return read_preferences(path)

    def breadth(self, options: PairSearch) -> Breadth:
        beam, margin = options.beam, MARGIN * (1 + self.text.ngram_weight)
        if options.prefer or (self.text.edits_sentences and beam > 1):
            # A list, or the next word, may lift an answer that is far behind.
            beam, margin = 4 * beam, 2.5 * margin
        # A caller who asks for alternatives gets them, however unlikely.
        return Breadth(max(beam, options.nbest), margin if options.nbest == 1 else math.inf)

    def search_ids(
        self, sources: Sequence[Source], breadth: Breadth, max_length: int | None = None
    ) -> list[list[Found]]:
        searcher, weight = self._searcher, self.text.ngram_weight

        def work(batch: list[int]) -> list[list[Found]]:
            return searcher.search(
                [sources[i].ids for i in batch], breadth, max_length or 0, weight
            )

        return self._in_batches(work, sources, breadth)

    def _in_batches(
        self, work: Callable[[list[int]], list[Result]], sources: Sequence[Source], breadth: Breadth
    ) -> list[Result]:
        # Few rows stay within a margin, and a stepping decoder reads one symbol of its source.
        live = breadth.beam / (3 if math.isfinite(breadth.margin) else 1)
        rows = math.ceil(live / (2 if self.steps else 1))
        return in_batches(work, [(s.length + 1) * rows for s in sources], self.batch_tokens // 2)

    def candidates(self, sources: Sequence[Source], options: PairSearch) -> list[dict[str, Found]]:
        """Each source's distinct answers, best first."""
        preferences, breadth = self._preferences(options.prefer), self.breadth(options)
        ranked = []
        for source, each in zip(
            sources, self.search_ids(sources, breadth, options.max_length), strict=True
        ):
            distinct: dict[str, Found] = {}
            for found in each:
                distinct.setdefault(self.codec.decode(found.ids, source), found)
            if preferences:
                both = [
                    (t, f._replace(merit=f.merit + preferences.bonus(t)))
                    for t, f in distinct.items()
                ]
                distinct = dict(sorted(both, key=lambda own: -own[1].merit))
            ranked.append(distinct)
        return ranked

    def search(self, sources: Sequence[str], options: PairSearch) -> list[Answered]:
        cut = {source: each for source in sources if len(each := self.pieces(source)) > 1}
        asked = {s: in_context(each) if self.text.edits_only else each for s, each in cut.items()}
        parts = (own.strip(" ") for each in asked.values() for own in each)
        texts = list(dict.fromkeys(chain((own for own in sources if own not in cut), parts)))
        if not texts:
            return []
        self._searcher  # noqa: B018 (It is opened once, before the threads need it.)
        encoded = [*map(self.codec.encode_source, texts)]

        def work(batch: list[int]) -> list[Answered]:
            return self._answered([texts[n] for n in batch], [encoded[n] for n in batch], options)

        # While one thread is in the graph, another turns ids into answers.
        found = dict(
            zip(texts, self._in_batches(work, encoded, self.breadth(options)), strict=True)
        )
        return [
            self._joined(s, cut[s], [found[own.strip(" ")] for own in asked[s]], options)
            if s in cut
            else found[s]
            for s in sources
        ]

    def _answered(
        self, texts: Sequence[str], sources: Sequence[Source], options: PairSearch
    ) -> list[Answered]:
        candidates = self.candidates(sources, options)
        ranked = Ranked.of([list(each.values()) for each in candidates])
        chances = ranked.confidences(self.text.calibration or USUAL).tolist()
        kept = [
            (row, target, found)
            for row, each in enumerate(candidates)
            for target, found in islice(each.items(), options.nbest)
        ]
        log_probs = self._own_log_probs([(texts[r], sources[r], t, f) for r, t, f in kept])
        answers: list[Answered] = [([], source.unknown) for source in sources]
        for (row, target, found), log_prob in zip(kept, log_probs, strict=True):
            outputs = answers[row][0]
            too_long = self.steps is None and sources[row].length > self.longest_source
            chance = 0.0 if found.truncated else chances[row][len(outputs)]
            outputs.append(Output(target, log_prob, found.truncated, False, chance, too_long))
        return answers

    def _own_log_probs(self, answers: Sequence[tuple[str, Source, str, Found]]) -> list[float]:
        """What `score` gives. A search may find other tokens than those that a text splits into."""
        has_one_spelling = self.text.target_unit == "symbols" and not self.text.copy_unseen
        targets = [
            found.ids if has_one_spelling else self.codec.encode_target(target, source)[0]
            for _, source, target, found in answers
        ]
        usual = self.decoder_tokens([source for _, source, _, _ in answers], targets).lists()
        odd = [n for n, own in enumerate(answers) if own[3].tokens != usual[n]]
        log_probs = [found.log_prob for _, _, _, found in answers]
        scores = self.score_pairs([(answers[n][0], answers[n][2]) for n in odd]) if odd else []
        for n, score in zip(odd, scores, strict=True):
            log_probs[n] = score.log_prob
        return log_probs

    def pieces(self, source: str) -> list[str]:
        """A source in parts that the model can answer whole. Joined, they give it back."""
        text = self.text
        if text.edits_only:
            is_long = len(source) > EDITED_PIECE
            return list(stretches(source, EDITED_PIECE, at_any_cost=True)) if is_long else [source]
        if self.steps or len(text.source_units) > 1 or source.isalpha():
            return [source]
        parts = [source] if text.joins_sentences else sentences_of(source)
        return [piece for part in parts for piece in self._short_enough(part)]

    def _short_enough(self, source: str) -> Iterable[str]:
        if (tokens := len(self.text.split_source(source))) <= self.longest_source:
            return [source]
        # A model has seen few sources that are nearly as long as its longest.
        return stretches(source, max(len(source) * self.longest_source // (2 * tokens), 1))

    def _joined(
        self, source: str, pieces: list[str], each: list[Answered], options: PairSearch
    ) -> Answered:
        choices = alternatives([outputs for outputs, _ in each], options.nbest)
        texts = [self._join_texts(pieces, [own.text for own in parts]) for parts in choices]
        outputs = [
            Output(
                text,
                score.log_prob,
                truncated=any(own.truncated for own in parts),
                confidence=math.prod(own.confidence for own in parts),
                too_long=any(own.too_long for own in parts),
            )
            for text, parts, score in zip(
                texts, choices, self.score_pairs([(source, text) for text in texts]), strict=True
            )
        ]
        return outputs, [symbol for _, unknown in each for symbol in unknown]

    def _join_texts(self, pieces: list[str], answers: list[str]) -> str:
        if self.text.edits_only:
            return composed("".join(out_of_context(pieces, answers)))
        return self.text.join_pieces(pieces, answers)

    def score_pairs(self, pairs: Sequence[Pair]) -> list[Score]:
        """A line is scored in the words or pieces in which it is answered."""
        cut = [self._as_answered(*pair) for pair in pairs]
        scores, found = iter(super().score_pairs([own for parts in cut for own in parts])), []
        for pair, parts in zip(pairs, cut, strict=True):
            each = list(islice(scores, len(parts)))
            totals = sum(own.log_prob for own in each), sum(own.tokens for own in each)
            found.append(Score("\t".join(pair), *totals, [s for own in each for s in own.unknown]))
        return found

    def tidy_line(self, source: str) -> str:
        if self.running_text and not self.running_text.is_one_input(source):
            check_length(source)
            return composed(source).strip(units.BLANKS)
        return super().tidy_line(source)

    def _as_answered(self, source: str, target: str) -> Sequence[Pair]:
        if self.running_text and not self.running_text.is_one_input(source):
            words = self.running_text.word_pairs(source, target)
            pairs = [(source, target)] if words is None else words
            return [(self.codec.tidy_source(own), part) for own, part in pairs]
        if not self.text.edits_only:
            return [(source, target)]
        pieces = self.pieces(source)
        return [(a.strip(" "), b) for a, b in zip(pieces, cut_alike(pieces, target), strict=True)]

    def decoder_tokens(
        self, sources: Sequence[Source], targets: Sequence[Sequence[int]]
    ) -> Sequences:
        rows = Sequences.of(targets)
        return self.steps.align(Sequences.of(s.ids for s in sources), rows) if self.steps else rows

    def answer(self, text: str, outputs: list[Output], unknown: list[str]) -> Answer:
        if self.text.edits_only and text != text.strip(" "):  # Its indentation is kept too.
            outputs = [replace(own, text=with_margins(text, own.text)) for own in outputs]
        return super().answer(text, outputs, unknown)

    def notices(self, answer: Answer) -> list[str]:
        if not (answer.unknown or any(own.truncated or own.too_long for own in answer.outputs)):
            return []
        notice = f"{answer.input!r:.80} is longer than any input in training, so check its answer"
        passed = "".join(own.text for own in answer.words if own.answer is None)
        if passed:  # Punctuation is no news.
            unknown = [own for own in answer.unknown if own.isalnum() or own not in passed]
            answer = Answer.to(answer.input, answer.outputs, unknown)
        return super().notices(answer) + [notice] * any(own.too_long for own in answer.outputs)

    def relate(self, source: str, target: str, options: PairSearch, most_cells: int) -> Explanation:
        read, written = self.codec.read_symbols(source), self.text.split_target(target)
        if (cells := len(read) * len(written)) > most_cells:
            raise DataError(
                f"Its length times the output's is {cells:,}, past the limit of {most_cells:,}. "
                "Split the request."
            )
        if self.running_text and not self.running_text.is_one_input(source):
            return Explanation(read, written)
        encoded = self.codec.encode_source(source)
        ids = self.codec.encode_target(target, encoded)[0]
        if self.steps:
            actions = self.decoder_tokens([encoded], [ids])
            places = standing_at(actions)[actions.ids != SKIP]
            return Explanation(read, written, np.eye(len(read) + 1)[places].tolist())
        if not isinstance(attention_of(self.contents.layout), Weighing):
            return Explanation(read, written)
        shares = self.scorer.attention(encoded.ids, ids)
        return Explanation(read, written, shares.astype(float).round(3).tolist())

    def measure(self, pairs: Sequence[Pair], options: PairSearch) -> Figures:
        """Each distinct source counts once, against the nearest of its targets."""
        references = self.references(pairs)
        answers = self.answers_to(list(references), options)
        rates = self.error_rates(answers, references)
        if options.nbest > 1:
            both = zip(answers, references.values(), strict=True)
            hits = sum(any(self.is_right(out.text, own) for out in a.outputs) for a, own in both)
            rates["nbest_accuracy"] = percent(hits, len(answers))
        return {"examples": len(references), **rates, **self.likelihood(pairs)}

    def answers_to(self, sources: Sequence[str], options: PairSearch) -> list[Answer]:
        """A table's source is one input, as it is in training, whatever is in it."""
        return self.answer_all(sources, options, self.listed)

    def is_right(self, answer: str, targets: Sequence[str]) -> bool:
        return self.nearest(answer, targets)[0] == 0

    def remarks(self, pairs: Sequence[Pair], given: Given, other: Model | None) -> dict[str, Any]:
        sources, found = dict.fromkeys(source for source, _ in pairs), dict[str, Any]()
        if seen := sum(map(self.has_seen, sources)):
            found["seen_in_training"] = seen
            log.warning(
                "The model was trained on %s of these %s sources, so the figures look better than "
                "they will on new ones.", f"{seen:,}", f"{len(sources):,}",
            )  # fmt: skip
        if other is not None:
            from seqling.jobs.pairs.evaluate.comparison import compare

            found |= compare(self, other, pairs, given)
        return found

    def review(self, data: Any, *, targets: FilePath | None = None, **options: Any) -> list[Doubt]:
        from seqling.jobs.pairs.evaluate.review import doubts

        given = self.kind.accept(options, "review")
        return doubts(self, self.read_examples(Inputs(data, targets), given)[0])

    def lexicon(self, corpus: TextData, output: FilePath, **options: Any) -> dict[str, int]:
        from seqling.jobs.pairs.predict.dictionary import write_lexicon

        return write_lexicon(self, corpus, output, self.kind.accept(options, "lexicon"))

    def alignment(self, pairs: Sequence[Pair]) -> list[list[int]]:
        """For each target symbol, the place of the source symbol that it comes from."""
        if not self.steps:
            grids = (
                self.relate(*pair, PairSearch(), limits.PAIR_CHARACTERS**2).attention
                for pair in pairs
            )
            return [
                np.maximum.accumulate(np.argmax(own, axis=1))[:-1].tolist() if own else []
                for own in grids
            ]
        sources = [self.codec.encode_source(source) for source, _ in pairs]
        targets = [
            self.codec.encode_target(p[1], s)[0] for p, s in zip(pairs, sources, strict=True)
        ]
        rows = self.decoder_tokens(sources, targets).lists()
        places = (accumulate((action % 2 for action in row), initial=0) for row in rows)
        return [
            [place for place, action in zip(own, row, strict=False) if action != SKIP]
            for own, row in zip(places, rows, strict=True)
        ]

    def error_rates(self, answers: Sequence[str], references: Lexicon) -> Figures:
        misses = [self.nearest(*both) for both in zip(answers, references.values(), strict=True)]
        edits, lengths, _ = zip(*misses, strict=True)
        rates = {
            "wer": percent(sum(map(bool, edits)), len(edits)),
            "token_error_rate": percent(sum(edits), sum(lengths)),
        }
        if self.text.has_sentences:
            from seqling.jobs.pairs.evaluate import bleu

            rates |= bleu.figures(answers, list(references.values()))
        return rates

    def nearest(self, answer: str, targets: Sequence[str]) -> tuple[int, int, str]:
        """The edit distance to the nearest target, its length in tokens, and that target."""
        from rapidfuzz.distance import Levenshtein

        tokens = self.comparable(answer)
        return min(
            (Levenshtein.distance(tokens, own := self.comparable(target)), len(own), target)
            for target in targets
        )

    def comparable(self, target: str) -> Sequence[str]:
        """What errors are counted in: composed characters, symbols, or a sentence's words."""
        unit = self.text.target_unit
        if unit == "characters":
            return target.split(" ") if self.text.edits_sentences else target
        return units.split(target, unit)
