"""`lexicon`."""

import logging
from pathlib import Path

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, figure
from seqling.jobs.base.protocols import WritesLexicon, require

log = logging.getLogger(__name__)


def lexicon(arguments: list[str], summary: str) -> None:
    parser = Parser("lexicon", summary, "MODEL CORPUS... -o FILE")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("files", metavar="CORPUS", nargs="+", help="plain text: files or folders")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="file to write")
    parser.add_options("lexicon")
    args, given = parser.parse(arguments)
    counts = require(load(args.model), WritesLexicon, "lexicon").lexicon(
        [Path(file) for file in args.files], args.output, **given
    )
    log.info("Saved as %s: %s.", args.output, figure("", counts))
    if args.json:
        print(as_json(counts))
