"""The prefilter's test of a text that has blocks, variables, or a pipe into `xargs`.

In `for f in a.py b.py; do cat "$f"; done`, it tests `cat "a.py"` and `cat "b.py"` as if they were typed.
Order and branches are ignored: a variable may hold anything that it has been given so far.
"""
