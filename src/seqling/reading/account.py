"""An account of how one file was understood, and of the rows that it could not use."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field

log = logging.getLogger(__name__)
_NAMED_LINES = 20


@dataclass
class Account:
    name: str
    facts: dict[str, str] = field(default_factory=dict)
    examples: int = 0
    skipped: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def skipped_count(self) -> int:
        return sum(map(len, self.skipped.values()))

    def log_reading(self) -> None:
        facts = "".join(f"; {name} {value}" for name, value in self.facts.items())
        log.info("read: %s: %s examples%s", self.name, f"{self.examples:,}", facts)

    def skip_notices(self) -> list[str]:
        notices = []
        for reason, lines in self.skipped.items():
            plural = "s" * (len(lines) > 1)
            named = ", ".join(map(str, lines[:_NAMED_LINES]))
            if len(lines) > _NAMED_LINES:
                named += f" and {len(lines) - _NAMED_LINES:,} more (--dry-run --json lists all)"
            notices.append(
                f"{self.name}: skipped {len(lines):,} row{plural} ({reason}): line{plural} {named}"
            )
        return notices

    def warn_of_skips(self) -> None:
        for notice in self.skip_notices():
            log.warning("%s", notice)
