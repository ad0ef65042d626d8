"""Fuzzes one parser under atheris, which is not installed with the project.

python benchmarks/fuzz.py checks -max_total_time=120
"""

import random
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
with atheris.instrument_imports(include=["cognizer_ros", "pymodbus"]):
    from fuzz_targets import TARGETS, damaged


def main(name, *options):
    parse, seeds = TARGETS[name]

    def mutate(data, longest, seed):
        if seed % 2:
            return atheris.Mutate(data, longest)
        return damaged(data, seeds, random.Random(seed))[:longest]

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        arguments = [sys.argv[0], corpus, "-timeout=10", "-print_final_stats=1", *options]
        atheris.Setup(arguments, parse, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
