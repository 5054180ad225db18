"""Answers inputs with a pairs model. Each function here calls the one below it.

1. `PairsPredictor` splits lines into words, if the model was trained on single words.
2. `answer_inputs` looks each input up in the lexicon.
3. `search_sources` splits any input that is too long into chunks.
4. `_search_chunks` makes batches.
5. `_search_batch` runs the beam search, and gives each answer its confidence.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from seqling.jobs.base.protocols import Predictor
from seqling.jobs.base.seq2seq.answering import (
    SourceResult,
    check_search_size,
    common_notices,
    look_up,
    source_to_explain,
)
from seqling.jobs.base.seq2seq.codec import Source
from seqling.jobs.base.seq2seq.lexicon import Lexicon
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.attention import explain_pair
from seqling.jobs.pairs.predict.beam import Hypothesis
from seqling.jobs.pairs.predict.chunks import combine_outputs, restore_outer_spaces
from seqling.jobs.pairs.predict.confidence import NBestLists
from seqling.jobs.pairs.predict.running_text import RunningText, Token, as_single_word
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.reading.lines import check_length
from seqling.results import Answer, Explanation, Output

_MAX_CACHED_OUTPUTS = 100_000


class PairsPredictor(Predictor):
    """Answers lines of input with one set of options."""

    def __init__(self, runtime: PairsRuntime, options: PairSearch, lexicon: Lexicon) -> None:
        self._runtime = runtime
        self._search = Search(runtime, options)
        self._lexicon = lexicon
        # The answers to words of earlier lines, so that each distinct word is searched once.
        self._word_answers: dict[str, Answer] = {}
        self.hypotheses_per_input = max(options.beam, options.answer_count)
        self.max_length = options.max_length or 0
        self.splits_into_words = runtime.running_text is not None

    def _answer_lines(self, texts: Sequence[str]) -> list[Answer]:
        """Return an answer for each line."""
        running_text = self._runtime.running_text
        if running_text is None:
            return answer_inputs(self._search, texts, self._lexicon)
        nbest = self._search.options.answer_count
        if len(self._word_answers) * nbest > _MAX_CACHED_OUTPUTS:
            self._word_answers = {}  # Not cleared, because another thread may be reading it.
        word_answers = self._word_answers

        split_lines = [self._split_into_words(running_text, line) for line in texts]
        whole_lines = [
            line for line, tokens in zip(texts, split_lines, strict=True) if tokens is None
        ]
        spellings = {  # The spelling in which each new word is searched.
            token.text: running_text.searched_spelling(token.text)
            for tokens in split_lines
            for token in tokens or ()
            if token.is_word and token.text not in word_answers
        }
        words = [word for word in dict.fromkeys(spellings.values()) if word not in word_answers]

        answers = iter(answer_inputs(self._search, words + whole_lines, self._lexicon))
        for word in words:
            word_answers[word] = next(answers)
        for word, spelling in spellings.items():
            word_answers[word] = word_answers[spelling]
        return [
            as_single_word(next(answers))
            if tokens is None
            else running_text.join_answers(line, tokens, word_answers, nbest)
            for line, tokens in zip(texts, split_lines, strict=True)
        ]

    def _split_into_words(self, running_text: RunningText, line: str) -> list[Token] | None:
        """Return a line's words and punctuation, or None if the line is one input."""
        if running_text.is_one_input(line) or (self._lexicon and line in self._lexicon):
            return None
        check_length(line)
        return running_text.tokens(line, self._lexicon)

    def notices(self, answer: Answer) -> list[str]:
        """Return warnings of unknown symbols, a truncated answer, or an input that is too long."""
        if not (answer.unknown or any(out.truncated or out.too_long for out in answer.outputs)):
            return []
        passed_through = "".join(word.text for word in answer.words if word.answer is None)
        if passed_through:  # Nobody needs to be told that punctuation is unknown.
            unknown = [
                symbol
                for symbol in answer.unknown
                if symbol.isalnum() or symbol not in passed_through
            ]
            answer = Answer.from_outputs(answer.input, answer.outputs, unknown)
        notices = common_notices(answer)
        if any(output.too_long for output in answer.outputs):
            shown = f"{answer.input!r:.80}"
            notices.append(
                f"{shown} is longer than nearly all training inputs, so check its answer"
            )
        return notices

    def explain(self, source: str, target: str, max_cells: int) -> Explanation:
        """Return the symbols of an input and its answer, with the attention between them."""
        source = source_to_explain(self._runtime.codec, source)
        return explain_pair(self._runtime, source, target, max_cells)


def answer_inputs(search: Search, texts: Sequence[str], lexicon: Lexicon) -> list[Answer]:
    """Answer each text as one input: from the lexicon if it is there, and otherwise by search."""
    runtime = search.runtime
    sources = [runtime.codec.normalize_source(text) for text in texts]
    check_search_size(sources, search.options)
    results = look_up(runtime, lexicon, sources, search.options.answer_count)
    unlisted = [source for source in dict.fromkeys(sources) if source not in results]
    results |= search_sources(search, unlisted)

    answers = []
    for text, source in zip(texts, sources, strict=True):
        outputs, unknown = results[source]
        if runtime.text.edits_only and text != text.strip(" "):  # An edit keeps the indentation.
            outputs = [
                replace(output, text=restore_outer_spaces(text, output.text)) for output in outputs
            ]
        answers.append(Answer.from_outputs(text, outputs, unknown))
    return answers


def search_sources(search: Search, sources: Sequence[str]) -> dict[str, SourceResult]:
    """Return the result of each normalized source. A long one is searched in chunks."""
    chunker = search.runtime.chunker
    long_sources = {
        source: chunks for source in sources if len(chunks := chunker.split(source)) > 1
    }
    texts = [source for source in sources if source not in long_sources]
    for chunks in long_sources.values():
        texts += chunker.texts_to_search(chunks)

    results = _search_chunks(search, list(dict.fromkeys(texts)))
    joined = {
        source: _join_chunks(search, source, chunks, results)
        for source, chunks in long_sources.items()
    }
    return {source: joined.get(source) or results[source] for source in sources}


def _join_chunks(
    search: Search, source: str, chunks: list[str], results: dict[str, SourceResult]
) -> SourceResult:
    """Return the result of a long source, given the results of its chunks."""
    runtime, chunker = search.runtime, search.runtime.chunker
    chunk_results = [results[text] for text in chunker.texts_to_search(chunks)]
    outputs = combine_outputs(
        [result.outputs for result in chunk_results],
        search.options.answer_count,
        join=lambda answers: chunker.join(chunks, answers),
    )
    scores = runtime.score_pairs([(source, output.text) for output in outputs])
    return SourceResult(
        [replace(out, log_prob=score.log_prob) for out, score in zip(outputs, scores, strict=True)],
        [symbol for result in chunk_results for symbol in result.unknown],
    )


class _BatchResult(NamedTuple):
    outputs: list[Output]
    needs_rescoring: list[int]  # The ranks of the outputs whose `log_prob` is not yet `score`'s.


def _search_chunks(search: Search, texts: list[str]) -> dict[str, SourceResult]:
    """Return the result of each text, which must be short enough to search whole."""
    sources = [search.runtime.codec.encode_source(text) for text in texts]
    searched = search.in_batches(sources, lambda batch: _search_batch(search, batch))

    results: dict[str, SourceResult] = {}
    to_rescore: list[tuple[str, int]] = []
    for text, source, (outputs, ranks) in zip(texts, sources, searched, strict=True):
        results[text] = SourceResult(outputs, source.unknown)
        to_rescore += [(text, rank) for rank in ranks]
    pairs = [(text, results[text].outputs[rank].text) for text, rank in to_rescore]
    for (text, rank), score in zip(to_rescore, search.runtime.score_pairs(pairs), strict=True):
        outputs = results[text].outputs
        outputs[rank] = replace(outputs[rank], log_prob=score.log_prob)
    return results


def _search_batch(search: Search, sources: list[Source]) -> list[_BatchResult]:
    """Run the beam search on one batch, and turn its best hypotheses into outputs."""
    runtime = search.runtime
    candidates = search.candidates(sources)
    confidences = NBestLists.of(candidates).confidences(runtime.calibration).tolist()
    best = [list(islice(by_text.items(), search.options.answer_count)) for by_text in candidates]
    canonical = iter(_canonical_tokens(runtime, sources, best))

    results = []
    for source, answers, chances in zip(sources, best, confidences, strict=True):
        too_long = runtime.transducer is None and len(source.ids) > runtime.longest_source
        result = _BatchResult([], [])
        for rank, (text, hypothesis) in enumerate(answers):
            output = Output(
                text,
                hypothesis.log_prob,
                truncated=hypothesis.truncated,
                confidence=0.0 if hypothesis.truncated else chances[rank],
                too_long=too_long,
            )
            result.outputs.append(output)
            if hypothesis.tokens != next(canonical):
                result.needs_rescoring.append(rank)
        results.append(result)
    return results


def _canonical_tokens(
    runtime: PairsRuntime, sources: list[Source], answers: list[list[tuple[str, Hypothesis]]]
) -> list[list[int]]:
    """Return the tokens by which `score` would score each answer.

    The search may reach the same text by other subwords or by another alignment. Such an answer
    is scored again, so that `predict` and `score` always agree.
    """
    has_one_spelling = runtime.text.target_unit == "symbols" and not runtime.text.copy_unseen
    answer_sources, target_ids = [], []
    for source, source_answers in zip(sources, answers, strict=True):
        for text, hypothesis in source_answers:
            answer_sources.append(source)
            if has_one_spelling:
                target_ids.append(hypothesis.ids)
            else:
                target_ids.append(runtime.codec.encode_target(text, source)[0])
    return runtime.decoder_tokens(answer_sources, target_ids).lists()
