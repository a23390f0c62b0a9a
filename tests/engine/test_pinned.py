"""The counts of the programs in pinned/ are the committed ones: only a new model may move them.

After raising ENGINE_MODEL, `STEADY_PIN=1 ./dev test tests/engine/test_pinned.py` writes them anew.
"""

import json
import os
from pathlib import Path

import pytest

from harness import compile_program, measure, needs_engine
from probing import EVERY_EVENT

pytestmark = needs_engine

HERE = Path(__file__).parent / "pinned"
COUNTS = HERE / "counts.json"
RELEASED_MODEL = 1
SEEDS = ("0", "1")
MODELLED = "cycles:u,cycles:k,page-faults,duration_time"


def measure_all(source, directory):
    """The model, and each seed's counts with the virtual time."""
    program = compile_program(
        source, directory / source.stem, "-nostdlib", "-static",
        "-Wl,-Ttext=0x401000,-Tdata=0x600000,-Tbss=0x700000,--build-id=none",
    )
    by_seed = {}
    for seed in SEEDS:
        plain = measure(program, flags=["--seed", seed])
        probed = measure(program, flags=["--seed", seed, "-e", f"context-switches,{EVERY_EVENT}"])
        assert (plain.status, plain.caveats) == (0, [])
        assert plain.counts.items() <= probed.counts.items()
        timed = measure(program, flags=["--seed", seed, "--clock", "cycles", "-e", MODELLED])
        by_seed[seed] = {**probed.counts, **timed.counts,
                         "virtual_ns": plain.result["runs"][0]["virtual_ns"]}
    return plain.result["model"], by_seed


@pytest.mark.parametrize("source", sorted(HERE.glob("*.S")), ids=lambda source: source.stem)
def test_counts_are_the_pinned_ones(source, tmp_path):
    model, counts = measure_all(source, tmp_path)
    pinned = json.loads(COUNTS.read_text())
    if os.environ.get("STEADY_PIN"):
        assert model > RELEASED_MODEL or source.stem not in pinned, "raise ENGINE_MODEL first"
        pinned[source.stem] = {"model": model, "seeds": counts}
        COUNTS.write_text(json.dumps(pinned, indent=1, sort_keys=True) + "\n")
    assert pinned[source.stem] == {"model": model, "seeds": counts}
