"""Runs the benchmarks that are named. bench/run prepares for that."""

import importlib
import sys

if __name__ == "__main__":
    for part in sys.argv[1:]:
        importlib.import_module(part).run()
