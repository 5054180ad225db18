"""Shows which source symbol each target symbol comes from."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from seqling import limits
from seqling.errors import DataError
from seqling.ids import SKIP
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.transducer.alignment import source_positions
from seqling.reading.pairs import Pair
from seqling.results import Explanation
from seqling.runtime.attention import SoftAttention, attention_of


def explain_pair(runtime: PairsRuntime, source: str, target: str, max_cells: int) -> Explanation:
    """Return a pair's symbols and, if the decoder has one, its attention matrix."""
    codec = runtime.codec
    source_symbols = codec.encoded_symbols(source)
    target_symbols = runtime.text.split_target(target)
    cells = len(source_symbols) * len(target_symbols)
    if cells > max_cells:
        raise DataError(
            f"The input's length times the output's is {cells:,}, past the limit of "
            f"{max_cells:,}. Split the request."
        )
    if runtime.running_text and not runtime.running_text.is_one_input(source):
        return Explanation(source_symbols, target_symbols)

    encoded = codec.encode_source(source)
    target_ids, _ = codec.encode_target(target, encoded)
    attention = None
    if runtime.transducer:  # Hard attention puts all of its weight on one source symbol.
        actions = runtime.decoder_tokens([encoded], [target_ids])
        positions = source_positions(actions)[actions.ids != SKIP]
        attention = np.eye(len(source_symbols) + 1)[positions].tolist()
    elif isinstance(attention_of(runtime.contents.layout), SoftAttention):
        weights = runtime.scorer.attention(encoded.ids, target_ids)
        attention = weights.astype(float).round(3).tolist()
    return Explanation(source_symbols, target_symbols, attention)


def aligned_positions(runtime: PairsRuntime, pairs: Sequence[Pair]) -> list[list[int]]:
    """Return, for each symbol of each target, the position of the source symbol behind it."""
    if runtime.transducer is None:
        return [_attention_peaks(runtime, source, target) for source, target in pairs]
    sources = [runtime.codec.encode_source(source) for source, _ in pairs]
    targets = [
        runtime.codec.encode_target(target, source)[0]
        for (_, target), source in zip(pairs, sources, strict=True)
    ]
    return [
        _write_positions(actions) for actions in runtime.decoder_tokens(sources, targets).lists()
    ]


def _attention_peaks(runtime: PairsRuntime, source: str, target: str) -> list[int]:
    attention = explain_pair(runtime, source, target, limits.PAIR_CHARACTERS**2).attention
    if not attention:
        return []
    peaks = np.argmax(attention, axis=1)[:-1]  # The last row is the end mark's.
    return np.maximum.accumulate(peaks).tolist()  # An alignment never goes back.


def _write_positions(actions: list[int]) -> list[int]:
    positions = accumulate((action % 2 for action in actions), initial=0)  # Odd actions advance.
    return [
        position for position, action in zip(positions, actions, strict=False) if action != SKIP
    ]
