"""Development tasks, each run as `python -m scripts.NAME`."""
