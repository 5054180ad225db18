"""Declarations options -> command-line flags."""

import argparse
from collections.abc import Collection, Mapping
from dataclasses import Field
from typing import Any, NoReturn

from seqling.jobs.table import JOBS
from seqling.options import declared_for, flag, value_type

# Someone who repeats one of these means both, and would not see that the first was dropped.
_NEVER_OVERRIDDEN = (
    "--ban",
    "--block",
    "--dev",
    "--input",
    "--known",
    "--lexicon",
    "--prefer",
    "--source-column",
)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, summary: str, usage: str, reports: bool = True) -> None:
        super().__init__(
            prog=f"seqling {command}",
            usage=f"seqling {command} {usage} [options]",
            description=summary[0].upper() + summary[1:] + ".",
            allow_abbrev=False,
        )
        self._declared: list[str] = []
        if reports:
            self.add_argument("--json", action="store_true", help="print the result as JSON")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See `{self.prog} --help`.\n")

    def add_options(
        self, command: str, only: Collection[str] = (), job: str | None = None, on_top: bool = False
    ) -> None:
        """Add a flag for each option that some job has for this command, or that `job` has."""
        groups: dict[str, Any] = {}
        jobs = [JOBS[job]] if job else list(JOBS.values())
        takers = {own.name: own.options.declared(command) for own in jobs}
        for kind in dict.fromkeys(kind for own in jobs for kind in own.options.classes(command)):
            title = (kind.__doc__ or "").split(".")[0].lower()
            for name, declared in declared_for(command, [kind]).items():
                if name in self._declared or (only and name not in only):
                    continue
                able = [taker for taker, own in takers.items() if name in own]
                if title not in groups:
                    groups[title] = self if on_top else self.add_argument_group(title)
                is_general = len(able) == sum(map(bool, takers.values()))
                groups[title].add_argument(
                    flag(name), **_flag_settings(declared, able * (not is_general))
                )
                self._declared.append(name)

    def parse(self, arguments: list[str]) -> tuple[argparse.Namespace, dict[str, Any]]:
        """Return all the arguments, and the declared options that were given."""
        # Intermixed parsing lets a text follow a flag, but mishandles `--`. So what follows that
        # is passed through under a NUL, which no real argument can hold.
        end = [*arguments, "--"].index("--")
        names = [argument.partition("=")[0] for argument in arguments[:end]]
        for name in _NEVER_OVERRIDDEN:
            if names.count(name) > 1:
                self.error(f"{name} is given twice. Give it once, with both values joined")
        parsed = self.parse_intermixed_args(
            arguments[:end] + ["\0" + a for a in arguments[end + 1 :]]
        )
        values = vars(parsed)
        for name, value in values.items():
            if isinstance(value, list):
                values[name] = [item.removeprefix("\0") for item in value]
            elif isinstance(value, str):
                values[name] = value.removeprefix("\0")
        return parsed, {name: values[name] for name in self._declared if values[name] is not None}


def _flag_settings(declared: Field[Any], only_for: list[str]) -> Mapping[str, Any]:
    rules, value = declared.metadata, value_type(declared)
    # None, so that a flag left out overrides neither a config file nor a chosen value.
    usual = {"help": rules["help"] + f" [{', '.join(only_for)}]" * bool(only_for), "default": None}
    if value is bool:
        return usual | {"action": argparse.BooleanOptionalAction}
    if rules.get("local"):
        return usual | {"metavar": "FILE"}
    metavar = "|".join(rules.get("choices", [{int: "N", float: "X", str: "TEXT"}[value]]))
    return usual | {"metavar": metavar, "type": typed_text if value is str else value}


def typed_text(argument: str) -> str:
    """Under an ASCII locale, Python hands over the bytes of UTF-8 text as surrogates."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")
