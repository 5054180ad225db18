"""The `train` command, and the parts of it that `demo` and `recipe` share."""

import logging
from pathlib import Path
from typing import Any

from seqling import api
from seqling.cli.arguments import Parser, job_list
from seqling.cli.console import as_json, format_figure, print_figures
from seqling.cli.progress import progress_display
from seqling.errors import Interrupted
from seqling.jobs.base.model import Model
from seqling.jobs.table import JOBS
from seqling.machine import is_leader

log = logging.getLogger(__name__)
# A job's help lists these options first.
_EVERYDAY_OPTIONS = (
    "time",
    "source_column",
    "target_column",
    "labels",
    "author",
    "public",
    "word_list",
    "block",
    "read_as",
)
_GENERAL_EXAMPLE = "seqling train pairs lexicon.tsv -o fr.seqling --time 60s"


def train(arguments: list[str], summary: str) -> None:
    """Train a model and save it, or with --dry-run only show how the data is read."""
    parser = _make_parser(arguments, summary)
    args, options = parser.parse(arguments)
    for name in ("dev", "targets", "dev_targets", "config", "from_model"):
        options[name] = getattr(args, name)
    files = [Path(file) for file in args.files]
    if args.dry_run:
        _print_preview(api.preview(args.job, files, **options), args.json)
        return
    if args.output is None:
        parser.error("give -o MODEL, the file to save the model in")
    model = train_with_display(args.job, files, args.output, resume=args.resume, **options)
    if args.json and is_leader():
        print(as_json(model.training))


def _make_parser(arguments: list[str], summary: str) -> Parser:
    """Return the parser that suits these arguments.

    A run takes every job's flags, so that it can say which of them does not apply. The help shows
    only the flags of the job that is named, or else only the few that all jobs need.
    """
    wants_help = "-h" in arguments or "--help" in arguments
    job = None
    if wants_help:
        job = next((argument for argument in arguments if argument in JOBS), None)
    data_help, example = "the data to learn from", _GENERAL_EXAMPLE
    if job:
        summary = f"train a model to {JOBS[job].summary}"
        data_help, example = JOBS[job].data_help, JOBS[job].example

    parser = Parser(
        "train",
        summary,
        f"{job or 'JOB'} FILE... -o MODEL",
        details="The only option that you must give is -o. seqling chooses the other settings to "
        "suit your data, including how long to train.",
        example=example,
    )
    parser.add_argument(
        "job", choices=JOBS, metavar="JOB", help=f"what to learn: {job or ', '.join(JOBS)}"
    )
    parser.add_argument("files", metavar="FILE", nargs="+", help=data_help)
    parser.add_options("train", only=_EVERYDAY_OPTIONS if job else ["time"], job=job, on_top=True)
    add_run_flags(parser)
    if job is None or "target_column" in JOBS[job].options.declared("train"):
        add_target_flags(parser)
    parser.add_argument(
        "--config",
        metavar="FILE",
        help="read options from a TOML file, with lines such as hidden = 256; flags override it",
    )
    parser.add_argument(
        "--from",
        dest="from_model",
        metavar="MODEL",
        help="start from this trained model, and teach it the new data",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="do not train; only show how the data is read"
    )
    if wants_help and job is None:
        parser.closing_sections.insert(0, job_list())
        parser.closing_sections.append(
            "`seqling train JOB --help` describes a job's data and lists all its options."
        )
    else:
        parser.add_options("train", job=job)
    return parser


def add_run_flags(parser: Parser) -> None:
    """Add the flags for a run's output, its dev set and resuming."""
    parser.add_argument("-o", "--output", metavar="MODEL", help="the file to save the model in")
    parser.add_argument(
        "--dev",
        metavar="FILE",
        help="the dev set: data to test the model on while it trains (default: up to a tenth of "
        "the training data is set aside)",
    )
    parser.add_argument(
        "--resume", action="store_true", help="continue a run that was stopped before its end"
    )


def add_target_flags(parser: Parser) -> None:
    """Add the flags for targets that are in separate files from their sources."""
    parser.add_targets("the training data")
    parser.add_argument("--dev-targets", metavar="FILE", help="the same as --targets, for --dev")


def train_with_display(job: str, data: Any, output: str | None, **options: Any) -> Any:
    """Call `api.train` while showing its progress, log how the run ended, and return the model."""
    try:
        with progress_display() as show_progress:
            model = api.train(job, data, output, progress=show_progress, **options)
    except Interrupted as stop:
        _log_result(stop.model, output, "Stopped early")
        if output:
            log.info("To go on, run the same `seqling train` command with --resume.")
        raise
    except KeyboardInterrupt:
        log.info("Stopped before a model could be saved.")
        raise
    if model.training["seconds"]:  # A run that had already finished takes none.
        _log_result(model, output, "Trained")
    return model


def _log_result(model: Model, output: str | None, outcome: str) -> None:
    run = model.training
    if "dev_before" in run:
        log.info("dev before: %s", format_figure("dev", run["dev_before"]))
    log.info("dev: %s", format_figure("dev", run["dev"]))
    message = f"{outcome}: {run['steps']:,} steps in {run['seconds']:.0f} s."
    if output:
        message += f" Saved the best model (step {run['best_step']:,}) as {output}."
    log.info("%s", message)


def _print_preview(preview: dict[str, Any], in_json: bool) -> None:
    """Print how each file was read, and then how the data as a whole is understood."""
    if in_json:
        print(as_json(preview))
        return
    for file in preview.pop("files"):
        lines_by_reason = file.pop("skipped_lines")
        skipped_count = sum(len(lines) for lines in lines_by_reason.values())
        print_figures({**file, "skipped": skipped_count}, in_json=False)
        print()
    del preview["examples"], preview["skipped"]  # Each file's own counts have been printed.
    for number, text in enumerate(preview.pop("first_examples"), start=1):
        preview[f"example {number}"] = text
    print_figures(preview, in_json=False)
