"""Gathers what a tagger's report shows: figures, confusions, unseen words and doubtful labels."""

from collections import Counter
from collections.abc import Sequence

from seqling.jobs.tags.evaluate.metrics import Trial, beaten_columns, read_test
from seqling.jobs.tags.evaluate.review import doubtful_labels
from seqling.jobs.tags.options import TagFiles
from seqling.jobs.tags.reading.sentence import Sentence
from seqling.jobs.tags.runtime import TagsRuntime
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import MAX_SHOWN, FigureTable, Findings
from seqling.reporting.intervals import estimates, random_parts
from seqling.results import Figures

_MAX_LABELS_SHOWN = 25


def findings(runtime: TagsRuntime, test: Inputs | None, files: TagFiles) -> Findings:
    """Return the model's results on the test files, or only a summary of its dev figures."""
    if test is None:
        return Findings(summary=_summary(runtime.contents.record.dev))
    sentences, _ = read_test(runtime, test, files)
    trial = Trial(
        runtime, [sentence for sentence in sentences if any(map(any, sentence.labels.values()))]
    )
    figures = trial.main_figures()

    def measure(part: Sequence[Sentence]) -> Figures:
        return figures | Trial(runtime, part).main_figures()

    summary = _summary(figures)
    if names := beaten_columns(trial):
        summary = f"In {' and '.join(names)} the model does worse than a lookup table. {summary}"
    column = trial.main_column
    given, answers = trial.given[column.name], trial.answers.labels[column.name]
    seen = zip(trial.words, given, trial.is_seen(column), strict=True)
    unseen = Counter(word for word, label, is_seen in seen if label and not is_seen)
    pairs = zip(given, answers, strict=True)
    confusions = Counter((label, answer) for label, answer in pairs if label and label != answer)
    return Findings(
        figures=estimates(figures, random_parts(trial.sentences), measure),
        summary=summary,
        confusions=confusions.most_common(MAX_SHOWN),
        unknown=unseen.most_common(MAX_SHOWN),
        tables=_tables(trial),
    )


def _summary(figures: Figures) -> str:
    if "f1" in figures:
        return (
            f"The model finds spans with an F1 of {figures['f1']:.1f}%. Giving each word its "
            f"commonest label has {figures['baseline_f1']:.1f}%."
        )
    return (
        f"The model labels {figures['accuracy']:.1f}% of the words rightly. Giving each word its "
        f"commonest label gets {figures['baseline_accuracy']:.1f}%."
    )


def _tables(trial: Trial) -> list[FigureTable]:
    by_column = [{"column": name, **figures} for name, figures in trial.column_figures.items()]
    tables = [FigureTable("Each column", by_column)]
    by_noun = {"span": trial.figures_by_kind_of_span(), "label": trial.figures_by_label()}
    for noun, by_name in by_noun.items():
        for name, by_kind in by_name.items():
            rows = [{noun: kind, **figures} for kind, figures in by_kind.items()]
            tables.append(FigureTable(f"The commonest {noun}s in {name}", rows[:_MAX_LABELS_SHOWN]))
    doubts = [doubt.as_row() for doubt in doubtful_labels(trial)[:MAX_SHOWN]]
    return [*tables, FigureTable("Labels to check in your data", doubts)]
