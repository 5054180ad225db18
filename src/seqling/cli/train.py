"""`train`, and what `demo` and `recipe` share of it."""

import logging
from pathlib import Path
from typing import Any

from seqling import api
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, figure, print_figures
from seqling.cli.progress import progress_display
from seqling.errors import Interrupted
from seqling.jobs.base.model import Model
from seqling.jobs.table import JOBS
from seqling.machine import is_leader

log = logging.getLogger(__name__)
_EVERYDAY = ("time", "source_column", "target_column", "author", "block", "read_as")


def train(arguments: list[str], summary: str) -> None:
    wants_help = bool({"-h", "--help"} & set(arguments))
    # A run takes every job's flags, so that it can say which does not apply.
    job = next((own for own in arguments if own in JOBS), None) if wants_help else None
    parser = Parser("train", summary, f"{job or '|'.join(JOBS)} FILE... -o MODEL")
    parser.epilog = "Whatever you leave out is chosen from the data and the budget."
    if not job:
        parser.epilog += " `seqling train JOB --help` lists that job's flags."
    parser.add_argument("job", choices=JOBS, metavar="JOB", help=", ".join(JOBS))
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="data; words and chars take folders too"
    )
    parser.add_options("train", _EVERYDAY if job else ["time"], job, on_top=True)
    add_run_flags(parser)
    parser.add_argument("--config", metavar="FILE", help="TOML file of options; flags override it")
    parser.add_argument("--from", dest="from_model", metavar="MODEL", help="start from this model")
    parser.add_argument("--dry-run", action="store_true", help="show how the data is understood")
    if job or not wants_help:
        parser.add_options("train", job=job)
    args, given = parser.parse(arguments)
    given |= {k: vars(args)[k] for k in ("dev", "targets", "dev_targets", "config", "from_model")}
    files = [Path(file) for file in args.files]
    if args.dry_run:
        _print_preview(api.preview(args.job, files, **given), args.json)
        return
    if args.output is None:
        parser.error("give -o MODEL, the file to save the model in")
    model = train_with_display(args.job, files, args.output, resume=args.resume, **given)
    if args.json and is_leader():
        print(as_json(model.training))


def add_run_flags(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="MODEL", help="file to save the model in")
    parser.add_argument("--dev", metavar="FILE", help="dev set; by default some data is held out")
    parser.add_argument("--targets", metavar="FILE", help="targets, parallel to the sources")
    parser.add_argument("--dev-targets", metavar="FILE", help="targets, parallel to --dev")
    parser.add_argument("--resume", action="store_true", help="go on with an unfinished run")


def train_with_display(job: str, data: Any, output: str | None, **options: Any) -> Any:
    try:
        with progress_display() as show:
            model = api.train(job, data, output, progress=show, **options)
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


def _log_result(model: Model, output: str | None, verb: str) -> None:
    run = model.training
    if "dev_before" in run:
        log.info("dev before: %s", figure("dev", run["dev_before"]))
    log.info("dev: %s", figure("dev", run["dev"]))
    saved = f" Saved the best model (step {run['best_step']:,}) as {output}." if output else ""
    log.info("%s: %s steps in %.0f s.%s", verb, f"{run['steps']:,}", run["seconds"], saved)


def _print_preview(preview: dict[str, Any], in_json: bool) -> None:
    if in_json:
        print(as_json(preview))
        return
    for file in preview.pop("files"):
        skipped = sum(map(len, file.pop("skipped_lines").values()))
        print_figures({**file, "skipped": skipped}, in_json=False)
        print()
    first = preview.pop("first_examples")
    del preview["examples"], preview["skipped"]
    print_figures(
        preview | {f"example {n}": text for n, text in enumerate(first, 1)}, in_json=False
    )
