"""What a pairs model may write next, as nodes for the beam search.

A rule is a mask that is added to the log-probabilities: 0 for an allowed token, and IMPOSSIBLE for
a forbidden one. runtime/beam.py names the shapes.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import COLUMN_MARK, COPY, END, RESERVED, SKIP, UNKNOWN, Bools, Floats, Ids
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.transducer.actions import Transducer
from seqling.jobs.pairs.transducer.word_ngram import WordNGramScorer, is_word_boundary
from seqling.modelfile.contents import arrays_under
from seqling.modelfile.storage import Arrays
from seqling.runtime.beam import IMPOSSIBLE, GraphRules, SearchStep
from seqling.runtime.graph import Graph, Value, ints
from seqling.runtime.ngram import NGramScorer
from seqling.text.ngram import NGram

_UNSEEN_JOINT_LOG_PROB = -8.0
_RECOMBINATION_LENGTH = 12  # Tokens: about two words.
_NGRAM_CANDIDATES = 3  # Even a greedy search gives the n-gram this many to choose among.
_LAST_SORT_KEY = 1 << 23  # Above any other, and still exact in float32.


class PairRules(GraphRules):
    """What the rules of all pairs models share: a limit on length, and the order of tags.

    `max_length` is an int64 scalar, and 0 where the caller sets no limit.
    """

    def __init__(self, codec: PairCodec, text: PairText, max_length: Value) -> None:
        self.codec = codec
        self.text = text
        self.max_length = max_length
        self.ngram_weight: Value = float(text.ngram_weight)

    def prepare(self, g: Graph, source: str) -> str:
        """Return the source, with its tags sorted if the model was trained so."""
        self.has_max_length = g.op("Greater", self.max_length, 0)
        return self._sort_tags(g, source) if self.text.sorts_tags else source

    def _sort_tags(self, g: Graph, source: str) -> str:
        """Sort the tags within each column of tags, and leave every other symbol where it is.

        `PairText.split_source` sorts them too, but an export's caller need not.
        """
        ranks = np.append([0] * RESERVED, 1 + np.argsort(np.argsort(self.codec.source.symbols)))
        is_mark = g.op("Equal", source, self.codec.source.ids[COLUMN_MARK])
        columns = g.op("CumSum", g.cast(is_mark, np.int64), 1)
        holds_tags = np.array([unit == "tags" for unit in self.text.source_units] + [False])
        in_tag_column = g.gather(holds_tags, g.op("Min", columns, len(holds_tags) - 1))
        is_tag = g.op("And", in_tag_column, g.op("Not", is_mark))
        # Sort by column first, and then by a tag's alphabetical rank.
        keys = g.op("Where", is_tag, g.gather(ranks, source), 0)
        keys = g.op("Add", keys, g.op("Mul", columns, len(ranks)))
        return g.sorted_by(source, g.op("Where", g.op("Equal", source, END), _LAST_SORT_KEY, keys))


class OpenEndedRules(PairRules):
    """The rules for a decoder that decides for itself when to stop: any but the transducer.

    No answer is empty or past the limit, and each has one UNKNOWN for every symbol to be copied.
    """

    is_open_ended = True

    def __init__(
        self, codec: PairCodec, text: PairText, max_length: Value, longest_source: int
    ) -> None:
        super().__init__(codec, text, max_length)
        self._longest_source = longest_source

    def prepare(self, g: Graph, source: str) -> str:
        """Also work out each answer's limits on length and its number of copies, each [B, 1]."""
        source = super().prepare(g, source)
        text = self.text
        unknown_count = g.count(g.op("Equal", source, UNKNOWN))
        self._copy_counts = g.op("Mul", unknown_count, 1 if text.copy_unseen else 0)

        source_lengths = g.count(g.op("Greater", source, END))
        # The ratio has two decimals, and whole numbers round up exactly.
        hundredths = g.op("Mul", source_lengths, round(100 * text.length_ratio))
        scaled_lengths = g.op("Div", g.op("Add", hundredths, 99), 100)
        default_limits = g.op("Add", scaled_lengths, text.length_slack)
        self._limits = g.op("Where", self.has_max_length, self.max_length, default_limits)

        # A short answer to a source longer than any in training has probably left some of it out.
        # The ratio is 1.5 times the usual one, so this is three quarters of the usual length.
        is_too_long = g.op("Greater", source_lengths, self._longest_source)
        self._min_lengths = g.op("Where", is_too_long, g.op("Div", scaled_lengths, 2), 0)
        return source

    def score_tokens(self, step: SearchStep) -> str:
        """Return the network's log-probabilities, with the forbidden tokens masked."""
        g = step.g
        ids = np.arange(len(self.codec.target))
        copies_made = g.count(g.op("Equal", step.prefixes, UNKNOWN))
        copies_owed = g.op("Sub", step.per_hypothesis(self._copy_counts), copies_made)
        room = g.op("Sub", step.per_hypothesis(self._limits), step.position)
        # Each case is a condition and the tokens that it allows. The last that holds decides.
        allowed_by_default = ids != UNKNOWN
        cases = [
            (g.op("Equal", step.position, 0), ids > UNKNOWN),
            (g.op("Greater", copies_owed, 0), ids != END),
            (g.op("GreaterOrEqual", copies_owed, room), ids == UNKNOWN),
            (g.op("Equal", room, 0), ids == END),
        ]
        case: Value = 0
        for number, (condition, _) in enumerate(cases, 1):
            case = g.op("Where", condition, number, case)
        masks = _masks(allowed_by_default, *(allowed for _, allowed in cases))
        return g.op("Add", step.log_probs, g.squeeze(g.gather(masks, case), 1))

    def finish(self, g: Graph, tokens: str) -> tuple[str, str]:
        """Return the tokens as they are, and which answers reach the limit or are too short."""
        lengths = g.squeeze(g.count(g.op("Greater", tokens, END), 2), 2)
        is_short = g.op(
            "And", g.op("Less", lengths, self._min_lengths), g.op("Greater", lengths, 0)
        )
        return tokens, g.op("Or", g.op("Equal", lengths, self._limits), is_short)


class TransducerRules(PairRules):
    """The rules for the neural transducer, whose tokens are actions, and its n-grams' scores.

    The transducer ends where its source does, and so can leave none of it unread.
    """

    def __init__(
        self,
        codec: PairCodec,
        text: PairText,
        max_length: Value,
        transducer: Transducer,
        tables: Arrays,
    ) -> None:
        super().__init__(codec, text, max_length)
        self._transducer = transducer
        self._actions = np.arange(transducer.action_count)
        self._is_stay = (self._actions % 2 == 0) & (self._actions > COPY)  # Writes and stays.
        joint_tables = arrays_under(tables, "ngram")
        word_tables = arrays_under(tables, "words")
        self._joint_ngram = NGramScorer(NGram(joint_tables)) if joint_tables else None
        self._word_ngram = WordNGramScorer(word_tables) if word_tables else None
        if self._joint_ngram:
            self.min_candidates = _NGRAM_CANDIDATES
        if text.edits_sentences:
            self.recombination_length = _RECOMBINATION_LENGTH

    def prepare(self, g: Graph, source: str) -> str:
        """Also add the tables in which the search looks joints up."""
        source = super().prepare(g, source)
        transducer = self._transducer
        self._untagged_source = g.op("Where", g.gather(transducer.is_tag, source), END, source)
        if self._joint_ngram:
            ngram_ids = transducer.ngram_ids(transducer.joints)
            self._ngram_ids = self._joint_table(g, transducer.joints, ngram_ids, UNKNOWN)
            log_probs = transducer.log_probs().astype(np.float32)
            table = self._joint_table(g, transducer.joints, log_probs, _UNSEEN_JOINT_LOG_PROB)
            self._action_log_probs = g.reshape(table, *transducer.shape)
        if self.text.edits_only:
            ones = np.ones(len(transducer.edits), np.int32)
            self._is_known_edit = self._joint_table(g, transducer.edits, ones, 0)
        return source

    def _joint_table(self, g: Graph, joints: Ids, values: NDArray[Any], default: float) -> str:
        """Add a flat table over all possible joints, with `values` at `joints`.

        Few joints are in use, so the graph stores only those, and spreads them out as it loads.
        """
        size = math.prod(self._transducer.shape)
        table = g.op("Expand", np.array(default, values.dtype), ints(size))
        return g.op("ScatterElements", table, joints, values)

    def initial_state(self, g: Graph, source: str) -> dict[str, str]:
        """Return the first state of each n-gram that the model has."""
        zeros = g.filled(0, g.slice(source, 0, 1))  # [B, 1]
        state = {}
        if self._joint_ngram:
            state["history"] = g.op("Add", zeros, self._joint_ngram.initial_state())
        if self._word_ngram:
            state["words"] = g.op("Add", zeros, self._word_ngram.initial_state())
        return state

    def score_tokens(self, step: SearchStep) -> str:
        """Return the network's log-probabilities, with the forbidden actions masked."""
        g = step.g
        advances = g.op("Mod", step.prefixes, 2)  # [R, L]. The odd actions advance.
        pointer = g.op("ReduceSum", advances, ints(1))  # [R, 1]: the source position.
        self._current_symbol = self._symbol_at(step, pointer)

        mask = self._mask_for_symbol(g)
        mask = _forbid_if(
            g, mask, self._has_stayed_too_long(step, advances, pointer), self._is_stay
        )
        written_count = g.count(g.op("Greater", step.prefixes, SKIP))
        if self.text.edits_only:
            mask = self._forbid_unknown_edits(step, mask, pointer)
        else:
            mask = self._forbid_empty_answer(step, mask, pointer, written_count)
        is_full = g.op("And", self.has_max_length, g.op("Equal", written_count, self.max_length))
        mask = g.op("Where", is_full, self._mask_without_writing(g), mask)
        scores = g.op("Add", step.log_probs, mask)
        if self._joint_ngram is None:
            return scores

        # Only the best few actions go to the n-gram. Until then, each one's probability at its
        # source symbol stands in for the n-gram's, and helps to choose them.
        log_probs = g.gather(self._action_log_probs, g.squeeze(self._current_symbol, 1))
        self._ngram_estimates = g.op("Mul", log_probs, self.ngram_weight)
        return g.op("Add", scores, self._ngram_estimates)

    def _symbol_at(self, step: SearchStep, pointer: str) -> str:
        """Return each hypothesis's source id at `pointer` [R, 1], or END past the source's end."""
        g = step.g
        last_position = g.op("Sub", g.size(self._untagged_source, 1), 1)
        pointer = g.op("Min", pointer, last_position)
        indices = g.concat(g.unsqueeze(step.input_index, 1), pointer)
        return g.unsqueeze(g.op("GatherND", self._untagged_source, indices), 1)

    def _mask_for_symbol(self, g: Graph) -> str:
        """Return the mask [R, V] for standing at END, at an unknown symbol, or at a known one."""
        actions = self._actions
        is_advance = actions % 2 == 1
        at_end = self._is_stay | (actions == END)
        if self.text.copy_unseen:
            at_unknown = self._is_stay | (actions == COPY)
            at_known = self._is_stay | is_advance
        else:
            at_unknown = actions == SKIP
            at_known = self._is_stay | (is_advance & (actions != COPY))
        case = g.squeeze(g.op("Min", self._current_symbol, RESERVED), 1)
        return g.gather(_masks(at_end, at_unknown, at_known), case)

    def _mask_without_writing(self, g: Graph) -> str:
        """Return the mask [R, V] that only skips to the source's END, and ends there."""
        case = g.squeeze(g.op("Min", self._current_symbol, 1), 1)
        return g.gather(_masks(self._actions == END, self._actions == SKIP), case)

    def _has_stayed_too_long(self, step: SearchStep, advances: str, pointer: str) -> str:
        """Return which hypotheses [R, 1] have taken `longest_run` actions without advancing."""
        g = step.g
        longest_run = self.text.longest_run
        if longest_run:
            recent_advances = g.op("ReduceSum", g.slice(advances, -longest_run), ints(1))
        else:
            recent_advances = g.filled(0, pointer)
        has_stayed = g.op("Equal", recent_advances, 0)
        return g.op("And", has_stayed, g.op("GreaterOrEqual", step.position, longest_run))

    def _forbid_unknown_edits(self, step: SearchStep, mask: str, pointer: str) -> str:
        """Allow only copying, ending, and the edits that training has."""
        g = step.g
        actions = self._actions
        previous_symbol = self._symbol_at(step, g.op("Sub", pointer, 1))  # -1 is a closing END.
        filed_under = g.op("Where", self._is_stay, previous_symbol, self._current_symbol)
        joints = g.op("Add", g.op("Mul", filed_under, len(actions)), actions)  # [R, V]
        is_known = g.cast(g.gather(self._is_known_edit, joints), np.bool_)
        is_allowed = g.op("Or", is_known, (actions == COPY) | (actions == END))
        return g.op("Where", is_allowed, mask, IMPOSSIBLE)

    def _forbid_empty_answer(
        self, step: SearchStep, mask: str, pointer: str, written_count: str
    ) -> str:
        """Forbid skipping the last source symbol, if it is known and no other has written."""
        g = step.g
        is_last = g.op("Equal", self._symbol_at(step, g.op("Add", pointer, 1)), END)
        is_last_and_known = g.op("And", is_last, g.op("Greater", self._current_symbol, UNKNOWN))
        must_write = g.op("And", is_last_and_known, g.op("Equal", written_count, 0))
        return _forbid_if(g, mask, must_write, self._actions == SKIP)

    def rescore(self, step: SearchStep, tokens: str, scores: str) -> tuple[str, dict[str, str]]:
        """Replace the estimates in `scores` by the n-grams' weighted log-probabilities."""
        if self._joint_ngram is None:
            return scores, {}
        g = step.g
        scores = g.op("Sub", scores, g.op("GatherElements", self._ngram_estimates, tokens, axis=1))
        joints = g.op("Add", g.op("Mul", self._current_symbol, len(self._actions)), tokens)
        is_end = g.op("Equal", tokens, END)
        ngram_ids = g.op("Where", is_end, END, g.cast(g.gather(self._ngram_ids, joints), np.int64))
        state = {}
        log_probs, state["history"] = self._joint_ngram.step(g, step.state["history"], ngram_ids)
        if self._word_ngram:
            ends_word = self._ends_word(g, tokens)
            log_probs, state["words"] = self._word_ngram.step(
                g, step.state["words"], ngram_ids, log_probs, ends_word
            )
        return g.op("Add", scores, g.op("Mul", log_probs, self.ngram_weight)), state

    def _ends_word(self, g: Graph, actions: str) -> str:
        """Return which of `actions` [R, C] leave a source symbol that parts two words."""
        is_advance = g.op("Equal", g.op("Mod", actions, 2), 1)
        leaves_symbol = g.op("Or", is_advance, g.op("Equal", actions, END))
        at_boundary = g.gather(is_word_boundary(self.codec.source), self._current_symbol)
        return g.op("And", leaves_symbol, at_boundary)

    def finish(self, g: Graph, tokens: str) -> tuple[str, str]:
        """Return the symbols that the actions write, and which answers reach `max_length`."""
        pointers = g.op("CumSum", g.op("Mod", tokens, 2), 2, exclusive=1)  # [B, K, T]
        copies = g.gather(self._transducer.copies, self._untagged_source)  # [B, S]
        copied = g.op("GatherElements", copies, g.reshape(pointers, 0, -1), axis=1)
        copied = g.op("Reshape", copied, g.op("Shape", tokens))
        symbols = g.op("Where", g.op("Equal", tokens, COPY), copied, g.op("Div", tokens, 2))
        is_symbol = g.op("Greater", symbols, END)
        at_limit = g.op("Equal", g.squeeze(g.count(is_symbol, 2), 2), self.max_length)
        symbols = g.sorted_by(symbols, g.op("Not", is_symbol))  # Close the gaps that skips leave.
        return symbols, g.op("And", self.has_max_length, at_limit)


def _masks(*allowed: Bools) -> Floats:
    """Return a table [cases, V] with a mask for each set of allowed tokens."""
    return np.where(np.stack(allowed), 0, IMPOSSIBLE).astype(np.float32)


def _forbid_if(g: Graph, mask: str, condition: str, forbidden: Bools) -> str:
    """Add the `forbidden` tokens to the `mask` [R, V] of the rows where `condition` holds."""
    case = g.squeeze(g.cast(condition, np.int64), 1)
    return g.op("Add", mask, g.gather(_masks(np.ones_like(forbidden), ~forbidden), case))
