"""The load test: `python -m benchmarks.load --help`."""
