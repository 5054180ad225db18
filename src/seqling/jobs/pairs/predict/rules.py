"""What a pairs model may write next, as nodes for the search."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import COLUMN_MARK, COPY, END, RESERVED, SKIP, UNKNOWN, Bools, Floats, Ids
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.transducer.actions import Steps
from seqling.jobs.pairs.transducer.word_ngram import WordWalk, parts_words
from seqling.modelfile.contents import with_prefix
from seqling.modelfile.storage import Arrays
from seqling.runtime.beam import NEVER, GraphRules, Turn
from seqling.runtime.graph import Graph, Value, ints
from seqling.runtime.ngram import NGramWalk
from seqling.text.ngram import NGram

_UNSEEN_ODDS = -8.0
_LINE_MEMORY = 12  # Tokens: about two words.


class PairRules(GraphRules):
    """`max_length` is an int64 scalar, and 0 where the caller sets no limit."""

    def __init__(self, codec: PairCodec, text: PairText, max_length: Value) -> None:
        self.codec, self.text, self.max_length = codec, text, max_length
        self.ngram_weight: Value = float(text.ngram_weight)

    def prepare(self, g: Graph, given: str) -> str:
        self.is_limited = g.op("Greater", self.max_length, 0)
        return self._sorted_tags(g, given) if self.text.sorts_tags else given

    def _sorted_tags(self, g: Graph, given: str) -> str:
        """`PairText.split_source` sorts them too, but an export's caller need not."""
        symbols = self.codec.source.symbols
        ranks = np.append([0] * RESERVED, 1 + np.argsort(np.argsort(symbols)))
        is_mark = g.op("Equal", given, self.codec.source.ids[COLUMN_MARK])
        columns = g.op("CumSum", g.cast(is_mark, np.int64), 1)
        has_tags = np.array([unit == "tags" for unit in self.text.source_units] + [False])
        is_tag = g.row(has_tags, g.op("Min", columns, len(has_tags) - 1))
        keys = g.op("Where", g.op("And", is_tag, g.op("Not", is_mark)), g.row(ranks, given), 0)
        keys = g.op("Add", keys, g.op("Mul", columns, len(ranks)))
        return g.sorted_by(given, g.op("Where", g.op("Equal", given, END), 1 << 23, keys))


class OpenRules(PairRules):
    """For a decoder that attends where it likes.

    No answer is empty or past the limit, and each has one UNKNOWN for every symbol to be copied.
    """

    is_open_ended = True

    def __init__(self, codec: PairCodec, text: PairText, max_length: Value, longest: int) -> None:
        super().__init__(codec, text, max_length)
        self._longest = longest

    def prepare(self, g: Graph, given: str) -> str:
        given, text = super().prepare(g, given), self.text
        self._copies = g.op("Mul", g.count(g.op("Equal", given, UNKNOWN)), int(text.copy_unseen))
        lengths = g.count(g.op("Greater", given, END))
        # The ratio has two decimals, and whole numbers round up exactly.
        hundredths = g.op("Mul", lengths, round(100 * text.length_ratio))
        usual = g.op("Div", g.op("Add", hundredths, 99), 100)
        limits = g.op("Add", usual, text.length_slack)
        self._limits = g.op("Where", self.is_limited, self.max_length, limits)
        # The ratio is 1.5 times the usual one, so this is three quarters of the usual length.
        is_too_long = g.op("Greater", lengths, self._longest)
        self._least = g.op("Where", is_too_long, g.op("Div", usual, 2), 0)
        return given

    def apply(self, turn: Turn) -> str:
        g, ids = turn.g, np.arange(len(self.codec.target))
        copied = g.count(g.op("Equal", turn.prefixes, UNKNOWN))
        owed = g.op("Sub", turn.own(self._copies), copied)
        room = g.op("Sub", turn.own(self._limits), turn.position)
        cases = [  # The last that holds decides.
            (g.op("Equal", turn.position, 0), ids > UNKNOWN),
            (g.op("Greater", owed, 0), ids != END),
            (g.op("GreaterOrEqual", owed, room), ids == UNKNOWN),
            (g.op("Equal", room, 0), ids == END),
        ]
        case: Value = 0
        for number, (holds, _) in enumerate(cases, 1):
            case = g.op("Where", holds, number, case)
        penalties = _penalties(np.stack([ids != UNKNOWN, *(allowed for _, allowed in cases)]))
        return g.op("Add", turn.following, g.squeeze(g.row(penalties, case), 1))

    def finish(self, g: Graph, ids: str) -> tuple[str, str]:
        lengths = g.squeeze(g.count(g.op("Greater", ids, END), 2), 2)
        is_short = g.op("And", g.op("Less", lengths, self._least), g.op("Greater", lengths, 0))
        return ids, g.op("Or", g.op("Equal", lengths, self._limits), is_short)


class SteppingRules(PairRules):
    """A stepping decoder ends where its source does, and so can leave none of it unread."""

    def __init__(
        self, codec: PairCodec, text: PairText, max_length: Value, steps: Steps, tables: Arrays
    ) -> None:
        super().__init__(codec, text, max_length)
        letters, words = (with_prefix(tables, name) for name in ("ngram", "words"))
        self._steps = steps
        self._walk = NGramWalk(NGram(letters)) if letters else None
        self._words = WordWalk(words) if words else None
        self.memory = _LINE_MEMORY * text.edits_sentences
        self.fewest_offers = 3 if letters else 1
        self._actions = np.arange(steps.shape[1])

    def prepare(self, g: Graph, given: str) -> str:
        given = super().prepare(g, given)
        self._walked = g.op("Where", g.row(self._steps.is_tag, given), END, given)
        steps = self._steps
        if self._walk:
            self._ngram_ids = self._table(g, steps.joints, steps.ngram_ids(steps.joints), UNKNOWN)
            odds = self._table(g, steps.joints, steps.log_odds().astype(np.float32), _UNSEEN_ODDS)
            self._log_odds = g.reshape(odds, *steps.shape)
        if self.text.edits_only:
            self._is_edit = self._table(g, steps.edits, np.ones(len(steps.edits), np.int32), 0)
        return given

    def _table(self, g: Graph, places: Ids, values: NDArray[Any], blank: float) -> str:
        """A value for every joint. Few are in use, so the whole is spread out only on loading."""
        spread = g.op("Expand", np.array(blank, values.dtype), ints(math.prod(self._steps.shape)))
        return g.op("ScatterElements", spread, places, values)

    def first_state(self, g: Graph, given: str) -> dict[str, str]:
        zeros, walks = (
            g.filled(0, g.slice(given, 0, 1)),
            {"history": self._walk, "words": self._words},
        )
        return {name: g.op("Add", zeros, walk.start()) for name, walk in walks.items() if walk}

    def apply(self, turn: Turn) -> str:
        g, text, actions = turn.g, self.text, self._actions
        moves = g.op("Mod", turn.prefixes, 2)
        pointer = g.op("ReduceSum", moves, ints(1))
        self._symbol = symbol = self._symbol_at(turn, pointer)  # [R, 1]
        stays, copy = (actions % 2 == 0) & (actions > COPY), actions == COPY
        passes = copy if text.copy_unseen else actions == SKIP
        by_symbol = [
            stays | (actions == END),
            stays & text.copy_unseen | passes,  # An unknown symbol.
            stays | passes | (actions % 2 == 1) & ~copy,
        ]
        penalties = g.row(
            _penalties(np.stack(by_symbol)), g.squeeze(g.op("Min", symbol, RESERVED), 1)
        )

        def unless(condition: str, forbidden: Bools) -> str:
            either = _penalties(np.stack([np.ones_like(forbidden), ~forbidden]))
            return g.op("Add", penalties, g.row(either, g.squeeze(g.cast(condition, np.int64), 1)))

        run = text.longest_run
        lately = g.op("ReduceSum", g.slice(moves, -run), ints(1)) if run else g.filled(0, pointer)
        is_stuck = g.op("And", g.op("Equal", lately, 0), g.op("GreaterOrEqual", turn.position, run))
        penalties = unless(is_stuck, stays)
        written = g.count(g.op("Greater", turn.prefixes, SKIP))
        if text.edits_only:
            before = self._symbol_at(turn, g.op("Sub", pointer, 1))  # -1 is a closing END.
            filed = g.op("Where", stays, before, symbol)
            is_seen = g.row(self._is_edit, g.op("Add", g.op("Mul", filed, len(actions)), actions))
            is_free = g.op("Or", g.cast(is_seen, np.bool_), copy | (actions == END))
            penalties = g.op("Where", is_free, penalties, NEVER)
        else:  # The last symbol must write, if no other has.
            is_last = g.op("Equal", self._symbol_at(turn, g.op("Add", pointer, 1)), END)
            is_last = g.op("And", is_last, g.op("Greater", symbol, UNKNOWN))
            penalties = unless(g.op("And", is_last, g.op("Equal", written, 0)), actions == SKIP)
        at_limit = g.op("And", self.is_limited, g.op("Equal", written, self.max_length))
        silent = g.row(
            _penalties(np.stack([actions == END, actions == SKIP])),
            g.squeeze(g.op("Min", symbol, 1), 1),
        )
        gains = g.op("Add", turn.following, g.op("Where", at_limit, silent, penalties))
        if self._walk is None:
            return gains
        # Only the best few go to the n-gram, so its symbol's own odds help to choose them.
        self._odds = g.op("Mul", g.row(self._log_odds, g.squeeze(symbol, 1)), self.ngram_weight)
        return g.op("Add", gains, self._odds)

    def _symbol_at(self, turn: Turn, place: str) -> str:
        g = turn.g
        place = g.op("Min", place, g.op("Sub", g.size(self._walked, 1), 1))
        return g.unsqueeze(
            g.op("GatherND", self._walked, g.join(g.unsqueeze(turn.owners, 1), place)), 1
        )

    def rescore(self, turn: Turn, tokens: str, gains: str) -> tuple[str, dict[str, str]]:
        if self._walk is None:
            return gains, {}
        g = turn.g
        gains = g.op("Sub", gains, g.op("GatherElements", self._odds, tokens, axis=1))
        joints = g.op("Add", g.op("Mul", self._symbol, len(self._actions)), tokens)
        ids = g.op(
            "Where",
            g.op("Equal", tokens, END),
            END,
            g.cast(g.row(self._ngram_ids, joints), np.int64),
        )
        log_probs, history = self._walk.step(g, turn.state["history"], ids)
        states = {"history": history}
        if self._words:
            passes = g.op(
                "Or", g.op("Equal", g.op("Mod", tokens, 2), 1), g.op("Equal", tokens, END)
            )
            ends_word = g.op("And", passes, g.row(parts_words(self.codec.source), self._symbol))
            log_probs, states["words"] = self._words.step(
                g, turn.state["words"], ids, log_probs, ends_word
            )
        return g.op("Add", gains, g.op("Mul", log_probs, self.ngram_weight)), states

    def finish(self, g: Graph, ids: str) -> tuple[str, str]:
        pointers = g.op("CumSum", g.op("Mod", ids, 2), 2, exclusive=1)
        copies = g.row(self._steps.copies, self._walked)
        copied = g.op("GatherElements", copies, g.reshape(pointers, 0, -1), axis=1)
        copied = g.op("Reshape", copied, g.op("Shape", ids))
        symbols = g.op("Where", g.op("Equal", ids, COPY), copied, g.op("Div", ids, 2))
        is_symbol = g.op("Greater", symbols, END)
        at_limit = g.op("Equal", g.squeeze(g.count(is_symbol, 2), 2), self.max_length)
        return g.sorted_by(symbols, g.op("Not", is_symbol)), g.op("And", self.is_limited, at_limit)


def _penalties(allowed: Bools) -> Floats:
    return np.where(allowed, 0, NEVER).astype(np.float32)
