"""A trained pairs model: answering and measuring."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seqling.errors import DataError
from seqling.ids import END, UNKNOWN, Floats, Ids
from seqling.jobs.common.bulk import in_batches
from seqling.jobs.common.model import Predictor
from seqling.jobs.common.seq2seq.codec import Source
from seqling.jobs.common.seq2seq.model import Found, Lexicon, Seq2SeqModel
from seqling.jobs.pairs import JOB
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.text import PairText
from seqling.modelfile.contents import Contents
from seqling.reading.pairs import Pair
from seqling.results import Explanation, Figures, Output, percent
from seqling.runtime.attention import Weighing, attention_of
from seqling.search.beam import Hypothesis, beam_search
from seqling.text import units


@dataclass(frozen=True)
class WholeAnswers:
    """No answer is empty, and each has one UNKNOWN for every symbol that it must copy."""

    copies: Ids  # For each input.

    def apply(self, gains: Floats, owners: Ids, prefixes: Ids) -> None:
        owed = self.copies[owners] > (prefixes == UNKNOWN).sum(axis=1)
        gains[~owed, UNKNOWN] = -np.inf
        gains[owed | (prefixes.shape[1] == 0), END] = -np.inf


class PairsModel(Seq2SeqModel[PairSearch]):
    kind, text_class, search_class = JOB, PairText, PairSearch

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(PairText)

    def predictor_for(self, search: PairSearch, lexicon: Lexicon) -> Predictor:
        return replace(super().predictor_for(search, lexicon), longest=search.max_length or 0)

    def search_ids(self, sources: Sequence[Source], options: PairSearch) -> list[list[Hypothesis]]:
        def work(batch: list[int]) -> list[list[Hypothesis]]:
            own, limit = [sources[index] for index in batch], self.text.max_length
            longest = np.array([options.max_length or limit(source.length) for source in own])
            rules = WholeAnswers(np.array([len(source.copied) for source in own]))
            state = self.start(source.ids for source in own)
            return beam_search(self.stepper, state, longest, rules, options.beam, options.nbest)

        width = max(options.beam, options.nbest)
        return in_batches(work, [(s.length + 1) * width for s in sources], self.batch_tokens)

    def search(self, sources: Sequence[str], options: PairSearch) -> list[Found]:
        codec, answers = self.codec, []
        encoded = [codec.encode_source(source) for source in sources]
        for text, source, hypotheses in zip(
            sources, encoded, self.search_ids(encoded, options), strict=True
        ):
            outputs: dict[str, Output] = {}
            for found in hypotheses:
                target, log_prob = codec.decode(found.tokens, source), found.log_prob
                # Some token strings, such as marks out of order, are not how their text splits.
                if codec.encode_target(target, source)[0] != list(found.tokens):
                    log_prob = self.score_pairs([(text, target)])[0].log_prob
                outputs.setdefault(target, Output(target, log_prob, found.truncated))
            answers.append((sorted(outputs.values(), key=lambda o: -o.log_prob), source.unknown))
        return answers

    def relate(self, source: str, target: str, most_cells: int) -> Explanation:
        read, written = self.codec.read_symbols(source), self.text.split_target(target)
        if (cells := len(read) * len(written)) > most_cells:
            raise DataError(
                f"Its length times the output's is {cells:,}, past the limit of {most_cells:,}. "
                "Split the request."
            )
        if not isinstance(attention_of(self.contents.layout), Weighing):
            return Explanation(read, written)
        encoded = self.codec.encode_source(source)
        state, rows = self.start([encoded.ids]), []
        for token in np.array([END, *self.codec.encode_target(target, encoded)[0]])[:, None]:
            rows.append(self.stepper.attention(state, token)[0])
            _, state = self.stepper.step(state, token)
        return Explanation(read, written, np.stack(rows).astype(float).round(3).tolist())

    def measure(self, pairs: Sequence[Pair], options: PairSearch) -> Figures:
        """Each distinct source counts once, against the nearest of its targets."""
        references = self.references(pairs)
        answers = [outputs[0].text for outputs, _ in self.search(list(references), options)]
        rates = self.error_rates(answers, references)
        return {"examples": len(references), **rates, **self.likelihood(pairs)}

    def error_rates(self, answers: Sequence[str], references: Lexicon) -> Figures:
        misses = [self.nearest(*both) for both in zip(answers, references.values(), strict=True)]
        edits, lengths, _ = zip(*misses, strict=True)
        rates = {
            "wer": percent(sum(map(bool, edits)), len(edits)),
            "token_error_rate": percent(sum(edits), sum(lengths)),
        }
        if self.text.has_sentences:
            from seqling.jobs.pairs import bleu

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
        return target if unit == "characters" else units.split(target, unit)
