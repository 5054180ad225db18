"""Runs presage, an n-gram keyboard, through its C interface. It is Debian's `presage` package."""

import ctypes
import ctypes.util
import re
import shutil
from itertools import takewhile
from pathlib import Path

from benchmarks.harness import run_command
from seqling.results import Suggestion

_CONFIG = """<?xml version="1.0"?><Presage>
<PredictorRegistry><PREDICTORS>Counted</PREDICTORS></PredictorRegistry>
<Selector><SUGGESTIONS>3</SUGGESTIONS><REPEAT_SUGGESTIONS>yes</REPEAT_SUGGESTIONS></Selector>
<ContextTracker><ONLINE_LEARNING>no</ONLINE_LEARNING></ContextTracker>
<Predictors><Counted><PREDICTOR>SmoothedNgramPredictor</PREDICTOR><LOGGER>ERROR</LOGGER>
<DBFILENAME>{database}</DBFILENAME><DELTAS>0.01 0.1 0.89</DELTAS><LEARN>false</LEARN>
<DatabaseConnector><LOGGER>ERROR</LOGGER></DatabaseConnector></Counted></Predictors></Presage>
"""
# presage calls one such function for the text before the cursor, and one for the text after it.
_TextCallback = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)


class Presage:
    """A presage trigram model of some lines, which keeps its files in `folder`."""

    def __init__(self, lines: list[str], folder: Path) -> None:
        library_path = ctypes.util.find_library("presage")
        if not (library_path and shutil.which("text2ngram")):
            raise SystemExit("This row needs presage: apt-get install presage")
        config = folder / "presage.xml"
        config.write_text(_CONFIG.format(database=_count_ngrams(lines, folder)))

        self._before_cursor = ctypes.create_string_buffer(4096)
        self._after_cursor = ctypes.create_string_buffer(1)
        # These are attributes so that they live for as long as presage may call them.
        self._get_before = _TextCallback(lambda _: ctypes.addressof(self._before_cursor))
        self._get_after = _TextCallback(lambda _: ctypes.addressof(self._after_cursor))
        self._library = ctypes.CDLL(library_path)
        self._engine = ctypes.c_void_p()
        self._library.presage_new_with_config(
            self._get_before, None, self._get_after, None, bytes(config), ctypes.byref(self._engine)
        )

    def suggest(self, text: str) -> list[Suggestion]:
        """Return presage's suggestions for a text, as a words model's `suggest` would give them."""
        self._before_cursor.value = text.encode()
        predictions = ctypes.POINTER(ctypes.c_char_p)()  # A C array that ends with NULL.
        self._library.presage_predict(self._engine, ctypes.byref(predictions))
        words = []
        if predictions:
            words = [word.decode(errors="replace") for word in takewhile(bool, predictions)]
        self._library.presage_free_string_array(predictions)

        # presage takes an apostrophe for the end of a word, and completes only what follows.
        partial_word = re.search(r"[\w']*\Z", text)[0]
        up_to_apostrophe = partial_word[: partial_word.rfind("'") + 1]
        return [Suggestion(up_to_apostrophe + word, 0.0, partial_word) for word in words]


def _count_ngrams(lines: list[str], folder: Path) -> Path:
    """Count the lines' n-grams with presage's own tool, and return the path of the database."""
    text = folder / "presage.txt"
    text.write_text("\n".join(lines), encoding="utf-8")
    database = folder / "presage.db"
    database.unlink(missing_ok=True)
    for order in (1, 2, 3):
        run_command("text2ngram", "-n", order, "-l", "-f", "sqlite", "-o", database, text)
    return database
