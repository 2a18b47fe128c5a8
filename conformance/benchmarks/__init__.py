"""Timings beside xgboost, for pytest-benchmark. Each is a ratio within one run, on one thread."""
