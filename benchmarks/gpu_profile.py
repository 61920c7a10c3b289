"""Traces one update of training on JAX, and writes each kind of operation's share of the device's time as JSON.

python -m benchmarks.gpu_profile profile.json --preset paper --backend jax
"""

import collections
import gzip
import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import coinrun
from coinrun.commands.parser import Parser

_WARM_UPDATES = 2
_ROWS = 12


def shares(events: list[dict[str, Any]]) -> dict[str, float]:
    times: dict[str, float] = collections.defaultdict(float)
    for event in events:
        if "dur" in event and (operation := event.get("args", {}).get("hlo_op")):
            times[re.sub(r"[._]\d+|\.clone", "", operation)] += event["dur"]
    if not times:
        sys.exit("error: the trace names no operation")
    return {name: times[name] / sum(times.values()) for name in sorted(times, key=times.__getitem__)[::-1][:_ROWS]}


def main() -> None:
    parser = Parser("train", __doc__)
    parser.add_argument("out", type=Path)
    parser.add_settings((), accept_all=True)
    settings, flags = parser.parse(None)
    with tempfile.TemporaryDirectory() as folder:

        def trace(update: coinrun.Update) -> None:
            import jax

            if update.number == _WARM_UPDATES:
                options = jax.profiler.ProfileOptions()
                options.python_tracer_level = 0
                jax.profiler.start_trace(folder, create_perfetto_trace=True, profiler_options=options)
            elif update.number > _WARM_UPDATES:
                jax.profiler.stop_trace()

        coinrun.train(settings.replace(stop_after=_WARM_UPDATES + 1), callbacks=[trace])
        (file,) = Path(folder).rglob("perfetto_trace.json.gz")
        flags.out.write_text(json.dumps(shares(json.loads(gzip.decompress(file.read_bytes()))["traceEvents"])))


if __name__ == "__main__":
    main()
