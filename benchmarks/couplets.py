"""Couplets: perplexity in ten minutes, form, tones, speed and memory."""

from statistics import median

import seqling
from benchmarks.harness import Bench, seconds_of
from seqling.options import TableOptions
from seqling.reading.pairs import read_pairs


def couplets(bench: Bench) -> None:
    path, run = bench.train("couplets", "couplets", "--time", "10m")
    model = seqling.load(path)
    dev, test = model.evaluate(bench.file("couplets", "dev")), bench.test(path, "couplets")
    bench.report("dev perplexity", dev["perplexity"], most=50)
    bench.report("dev characters unknown, %", dev["unknown_rate"], most=0.5)
    bench.report("test lines answered", test["examples"], least=4000)
    bench.report("in form, %", test["rules_obeyed"], least=100)
    bench.report("level endings after an oblique one, %", test["level_endings"], least=98)
    bench.report("peak training memory, MB", run.megabytes, most=2000)

    uppers = [
        upper for upper, _ in read_pairs([bench.file("couplets", "test")], TableOptions()).pairs
    ]
    times = [seconds_of(model.predict, upper) for upper in [u for u in uppers if len(u) == 7][:100]]
    bench.report("one 7-character line, median ms", 1000 * median(times), most=50)
    bench.report("the slowest, which is the first call, ms", 1000 * max(times))
    for upper, lower in zip(uppers[:30], model.predict(uppers[:30]), strict=True):
        print(f"  {upper}  {lower}")


ROWS = {"couplets": couplets}
