"""The `lexicon` command, which writes a dictionary of a corpus's words."""

import logging
from pathlib import Path

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, format_figure
from seqling.jobs.base.protocols import WritesLexicon, require

log = logging.getLogger(__name__)


def lexicon(arguments: list[str], summary: str) -> None:
    """Write each distinct word of a corpus with the model's answers, and report the counts."""
    parser = Parser(
        "lexicon",
        summary,
        "MODEL CORPUS... -o FILE",
        details="Each distinct word is listed with the model's answer, such as its pronunciation.",
        example="seqling lexicon fr.seqling corpus.txt --known lexicon.tsv -o new.tsv",
    )
    parser.add_model("pairs model")
    parser.add_argument("files", metavar="CORPUS", nargs="+", help="files or folders of plain text")
    parser.add_argument(
        "-o", "--output", metavar="FILE", required=True, help="the dictionary file to write"
    )
    parser.add_options("lexicon")
    args, options = parser.parse(arguments)

    model = require(load(args.model), WritesLexicon, "lexicon")
    counts = model.lexicon([Path(file) for file in args.files], args.output, **options)
    log.info("Saved as %s: %s.", args.output, format_figure("counts", counts))
    if args.json:
        print(as_json(counts))
