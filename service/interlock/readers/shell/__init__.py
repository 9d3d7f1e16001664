"""From shell text to the programs that it would run. Nothing here knows a rule.

The scanner cuts text into words and leaves an outline of its structure, which the grammar parses.
The interpreter walks the result, expands what the text lets it know, and reports each invocation.
"""
