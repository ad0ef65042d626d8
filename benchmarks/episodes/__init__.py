"""Seeded episodes with hidden ground truth, for `benchmarks/results.py`."""
