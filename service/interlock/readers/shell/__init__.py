"""From shell text to the programs that it would run. Nothing here knows a rule.

Three parts follow each other. `parse` turns text into the nodes of `parse.syntax`. `expand` turns words
into arguments, and is handed a function through which it follows substitutions. `evaluate` walks the
nodes with a `Context`, and reports each program to an `Inspector`.
"""
