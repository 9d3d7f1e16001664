"""From shell text to a syntax tree."""
