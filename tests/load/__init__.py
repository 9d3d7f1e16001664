"""The load test: `python -m tests.load --help`."""
