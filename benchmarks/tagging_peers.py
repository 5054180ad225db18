"""Runs UDPipe 1 and CRFsuite as commands, so that they can be timed as whole processes.

    python tagging_peers.py udpipe train MODEL TRAIN DEV
    python tagging_peers.py crfsuite train MODEL TRAIN
    python tagging_peers.py udpipe|crfsuite predict MODEL FILE

UDPipe takes CoNLL-U, and CRFsuite a word and a label on each line.
"""

import re
import sys
from pathlib import Path


def train_udpipe(model_path: str, train_path: str, dev_path: str) -> None:
    """Train the default tagger, with no tokenizer and no parser."""
    from ufal.udpipe import InputFormat, Sentence, Sentences, Trainer

    def read(path: str) -> Sentences:
        reader, sentences = InputFormat.newConlluInputFormat(), Sentences()
        reader.setText(Path(path).read_text(encoding="utf-8"))
        while reader.nextSentence(sentence := Sentence()):
            sentences.push_back(sentence)
        return sentences

    parts = Trainer.NONE, Trainer.DEFAULT, Trainer.NONE
    model = Trainer.train("morphodita_parsito", read(train_path), read(dev_path), *parts)
    Path(model_path).write_bytes(model)


def predict_udpipe(model_path: str, path: str) -> None:
    """Print a CoNLL-U file with its tags, features and lemmas filled in."""
    from ufal.udpipe import Model, Pipeline

    model = Model.load(model_path)
    pipeline = Pipeline(model, "conllu", Pipeline.DEFAULT, Pipeline.NONE, "conllu")
    sys.stdout.write(pipeline.process(Path(path).read_text(encoding="utf-8")))


def _sentences(path: str) -> list[list[list[str]]]:
    blocks = Path(path).read_text(encoding="utf-8").strip().split("\n\n")
    return [[line.split() for line in block.split("\n") if line] for block in blocks]


def _kind(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else character


def _shape(word: str) -> str:
    kinds = "".join(map(_kind, word))
    return re.sub(r"(.)\1+", r"\1", kinds)


def _features(words: list[str]) -> list[list[str]]:
    """Return each word's affixes, and its neighbours' spellings, shapes and endings."""
    lower = ["", "", *map(str.lower, words), "", ""]
    shapes = ["", "", *map(_shape, words), "", ""]
    return [
        [
            *(f"w{offset}={lower[at + offset]}" for offset in (-2, -1, 0, 1, 2)),
            *(f"h{offset}={shapes[at + offset]}" for offset in (-1, 0, 1)),
            *(f"e{offset}={lower[at + offset][-3:]}" for offset in (-1, 1)),
            *(f"p{length}={lower[at][:length]}" for length in (1, 2, 3, 4)),
            *(f"s{length}={lower[at][-length:]}" for length in (1, 2, 3, 4)),
        ]
        for at in range(2, len(words) + 2)
    ]


def train_crfsuite(model_path: str, train_path: str) -> None:
    """Train a CRF by L-BFGS."""
    import pycrfsuite

    trainer = pycrfsuite.Trainer(
        params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False
    )
    for rows in _sentences(train_path):
        trainer.append(_features([row[0] for row in rows]), [row[-1] for row in rows])
    trainer.train(model_path)


def predict_crfsuite(model_path: str, path: str) -> None:
    """Print each word of a file with its label."""
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(model_path)
    for rows in _sentences(path):
        words = [row[0] for row in rows]
        print(
            "\n".join(map(" ".join, zip(words, tagger.tag(_features(words)), strict=True))),
            end="\n\n",
        )


if __name__ == "__main__":
    peer, action, *arguments = sys.argv[1:]
    globals()[f"{action}_{peer}"](*arguments)
