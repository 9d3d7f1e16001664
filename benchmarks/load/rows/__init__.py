"""The measurements. Each takes a `Bench` and yields results."""
