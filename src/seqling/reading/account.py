"""A summary of how one file was understood, and of the rows that had to be skipped."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field

log = logging.getLogger(__name__)
_MAX_LISTED_LINES = 20


@dataclass
class Account:
    """What was detected, read and skipped in one file, list or data frame."""

    name: str
    facts: dict[str, str] = field(default_factory=dict)  # Such as the format and the encoding.
    examples: int = 0
    # For each reason to skip a row, the numbers of the lines skipped.
    skipped: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def skipped_count(self) -> int:
        """The number of rows skipped, for any reason."""
        return sum(map(len, self.skipped.values()))

    def log_reading(self) -> None:
        """Log one line with the number of examples and how the file was read."""
        facts = "".join(f"; {name} {value}" for name, value in self.facts.items())
        log.info("read: %s: %s examples%s", self.name, f"{self.examples:,}", facts)

    def skip_notices(self) -> list[str]:
        """Return one message for each reason that rows were skipped, with their line numbers."""
        notices = []
        for reason, lines in self.skipped.items():
            plural = "s" if len(lines) > 1 else ""
            listed = ", ".join(map(str, lines[:_MAX_LISTED_LINES]))
            if len(lines) > _MAX_LISTED_LINES:
                unlisted_count = len(lines) - _MAX_LISTED_LINES
                listed += f" and {unlisted_count:,} more (--dry-run --json lists all)"
            notices.append(
                f"{self.name}: skipped {len(lines):,} row{plural} ({reason}): line{plural} {listed}"
            )
        return notices

    def warn_of_skips(self) -> None:
        """Log the messages about skipped rows as warnings."""
        for notice in self.skip_notices():
            log.warning("%s", notice)
