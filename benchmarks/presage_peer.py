"""presage as a suggestion bar, through its C interface. It is Debian's `presage` package."""

import ctypes
import ctypes.util
import re
import shutil
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

from benchmarks.harness import measure
from seqling.results import Suggestion

_CONFIG = """<?xml version="1.0"?><Presage>
<PredictorRegistry><PREDICTORS>Counted</PREDICTORS></PredictorRegistry>
<Selector><SUGGESTIONS>3</SUGGESTIONS><REPEAT_SUGGESTIONS>yes</REPEAT_SUGGESTIONS></Selector>
<ContextTracker><ONLINE_LEARNING>no</ONLINE_LEARNING></ContextTracker>
<Predictors><Counted><PREDICTOR>SmoothedNgramPredictor</PREDICTOR><LOGGER>ERROR</LOGGER>
<DBFILENAME>{database}</DBFILENAME><DELTAS>0.01 0.1 0.89</DELTAS><LEARN>false</LEARN>
<DatabaseConnector><LOGGER>ERROR</LOGGER></DatabaseConnector></Counted></Predictors></Presage>
"""
_Stream = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)


def presage_bar(lines: list[str], folder: Path) -> Callable[[str], list[Suggestion]]:
    if not (shutil.which("text2ngram") and (library := ctypes.util.find_library("presage"))):
        raise SystemExit("This row needs presage: apt-get install presage")
    text, database, config = (folder / f"presage.{end}" for end in ("txt", "db", "xml"))
    text.write_text("\n".join(lines), encoding="utf-8")
    database.unlink(missing_ok=True)
    for order in (1, 2, 3):
        measure("text2ngram", "-n", order, "-l", "-f", "sqlite", "-o", database, text)
    config.write_text(_CONFIG.format(database=database))
    presage, engine = ctypes.CDLL(library), ctypes.c_void_p()
    typed, nothing = ctypes.create_string_buffer(4096), ctypes.create_string_buffer(1)
    streams = [_Stream(lambda _, own=own: ctypes.addressof(own)) for own in (typed, nothing)]
    presage.presage_new_with_config(
        streams[0], None, streams[1], None, bytes(config), ctypes.byref(engine)
    )

    def bar(text: str, _kept_alive: object = streams) -> list[Suggestion]:
        typed.value, found = text.encode(), ctypes.POINTER(ctypes.c_char_p)()
        presage.presage_predict(engine, ctypes.byref(found))
        words = [own.decode(errors="replace") for own in takewhile(bool, found)] if found else []
        presage.presage_free_string_array(found)
        # It takes an apostrophe for the end of a word, and completes what follows.
        partial = re.search(r"[\w']*\Z", text)[0]
        start = partial[: partial.rfind("'") + 1]
        return [Suggestion(start + word, 0.0, partial) for word in words]

    return bar
