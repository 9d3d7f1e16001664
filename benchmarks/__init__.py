"""Measurements of the classifier, each run as `python -m benchmarks.NAME`."""
