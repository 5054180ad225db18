"""Parses a command's arguments, with a flag for each option that the jobs declare."""

import argparse
from collections.abc import Collection, Mapping
from dataclasses import Field
from typing import Any, NoReturn

from seqling.jobs.table import JOBS
from seqling.options import Declarations, Options, declared_for, flag, value_type

# Someone who repeats one of these means both, and would not see that the first was dropped.
_UNREPEATABLE_FLAGS = (
    "--author",
    "--ban",
    "--block",
    "--dev",
    "--input",
    "--known",
    "--labels",
    "--lexicon",
    "--prefer",
    "--source-column",
    "--word-list",
)
_METAVARS = {int: "N", float: "X", str: "TEXT"}
# Put before an argument so that it cannot look like a flag. No real argument can hold a NUL.
_NOT_A_FLAG = "\0"


class Parser(argparse.ArgumentParser):
    """The argument parser of one command.

    Its help begins with `summary` and `details`, and ends with `example`.
    """

    def __init__(
        self,
        command: str,
        summary: str,
        usage: str,
        *,
        details: str,
        example: str,
        offers_json: bool = True,
    ) -> None:
        super().__init__(
            prog=f"seqling {command}",
            usage=f"seqling {command} {usage} [options]",
            description=f"{summary[0].upper()}{summary[1:]}. {details}",
            allow_abbrev=False,
        )
        self.closing_sections = [f"example:\n  {example}"]  # Printed last, and never rewrapped.
        self._option_names: list[str] = []
        if offers_json:
            self.add_argument("--json", action="store_true", help="print the result as JSON")

    def format_help(self) -> str:
        """Return the text that --help prints."""
        text = super().format_help().replace("positional arguments:", "arguments:")
        return text + "\n" + "\n\n".join(self.closing_sections) + "\n"

    def error(self, message: str) -> NoReturn:
        """Exit with a message of one line, where argparse would also print the usage."""
        self.exit(2, f"error: {message}. See `{self.prog} --help`.\n")

    def add_model(self, kind: str = "model") -> None:
        """Add the argument MODEL. `kind` says which models will do, such as "words model"."""
        self.add_argument("model", metavar="MODEL", help=f"a {kind} that `seqling train` saved")

    def add_targets(self, sources: str) -> None:
        """Add --targets, the file that is parallel to the one that the help calls `sources`."""
        self.add_argument(
            "--targets",
            metavar="FILE",
            help=f"the targets, if they are in a separate file: its lines match those of {sources}",
        )

    def add_options(
        self, command: str, only: Collection[str] = (), job: str | None = None, on_top: bool = False
    ) -> None:
        """Add a flag for each option that some job has for this command, or that `job` has.

        If `only` names some options, the rest are left out. The help lists each flag under the
        heading of its class, or with `on_top` among the command's own flags.
        """
        job_options = [JOBS[name].options for name in ([job] if job else JOBS)]
        declarations_by_job = {options.job: options.declared(command) for options in job_options}
        option_classes = dict.fromkeys(
            option_class for options in job_options for option_class in options.classes(command)
        )
        groups: dict[str, Any] = {}
        for option_class in option_classes:
            heading = _heading(option_class)
            for name, declaration in declared_for(command, [option_class]).items():
                if name in self._option_names or (only and name not in only):
                    continue
                if heading not in groups:
                    groups[heading] = self if on_top else self.add_argument_group(heading)
                note = _jobs_note(name, declarations_by_job)
                groups[heading].add_argument(flag(name), **_flag_settings(declaration, note))
                self._option_names.append(name)

    def parse(self, arguments: list[str]) -> tuple[argparse.Namespace, dict[str, Any]]:
        """Return all the arguments, and those options of `add_options` that the user gave."""
        separator = arguments.index("--") if "--" in arguments else len(arguments)
        before, after = arguments[:separator], arguments[separator + 1 :]
        self._refuse_repeated_flags(before)

        # Intermixed parsing lets a text follow a flag, but mishandles `--`. So what follows `--`
        # is marked for the parse, and the marks are removed afterwards.
        args = self.parse_intermixed_args(before + [_NOT_A_FLAG + text for text in after])
        values = vars(args)
        for name, value in values.items():
            if isinstance(value, list):
                values[name] = [text.removeprefix(_NOT_A_FLAG) for text in value]
            elif isinstance(value, str):
                values[name] = value.removeprefix(_NOT_A_FLAG)
        options = {name: values[name] for name in self._option_names if values[name] is not None}
        return args, options

    def _refuse_repeated_flags(self, arguments: list[str]) -> None:
        flags = [argument.partition("=")[0] for argument in arguments]
        for name in _UNREPEATABLE_FLAGS:
            if flags.count(name) > 1:
                self.error(f"{name} is given twice. Join the two values or files, and give it once")


def _heading(option_class: type[Options]) -> str:
    """Return the heading of a class's flags, which is the first sentence of its docstring."""
    return (option_class.__doc__ or "").partition(".")[0].lower()


def _jobs_note(name: str, declarations_by_job: Mapping[str, Declarations]) -> str:
    """Return a note such as " [pairs only]", or nothing if all the command's jobs have `name`."""
    jobs_with_option = [job for job, names in declarations_by_job.items() if name in names]
    # Every job declares --encoding, even for a command that its models lack.
    jobs_with_command = {
        job for job, names in declarations_by_job.items() if names.keys() - {"encoding"}
    }
    if jobs_with_command.issubset(jobs_with_option):
        return ""
    return f" [{' and '.join(jobs_with_option)} only]"


def _flag_settings(declaration: Field[Any], note: str) -> dict[str, Any]:
    """Return the keywords of `add_argument` for an option. `note` is added to its help."""
    rules = declaration.metadata
    option_type = value_type(declaration)
    # The default is None, so that a flag left out overrides neither --config nor a chosen value.
    settings = {"help": rules["help"] + note, "default": None}
    if option_type is bool:
        return settings | {"action": argparse.BooleanOptionalAction}
    if rules.get("local"):  # A path, whose bytes must stay as they are.
        return settings | {"metavar": rules.get("metavar", "FILE")}
    if "choices" in rules:
        settings["metavar"] = "|".join(rules["choices"])
    else:
        settings["metavar"] = rules.get("metavar", _METAVARS[option_type])
    settings["type"] = typed_text if option_type is str else option_type
    return settings


def job_list() -> str:
    """Return the section of a help text that names each job and says what its models learn."""
    rows = [f"  {name:10}{job.summary}" for name, job in JOBS.items()]
    return "\n".join(["jobs (what a model can learn to do):", *rows])


def typed_text(argument: str) -> str:
    """Return an argument as the text that the user typed, whatever the locale.

    Under an ASCII locale, Python hands over the bytes of UTF-8 text as surrogates.
    """
    return argument.encode(errors="surrogateescape").decode(errors="replace")
