"""From PowerShell text to the programs that it would run and the files that it would touch.

The scanner cuts out commands and strings, and leaves an outline that tree-sitter parses. The interpreter
walks the result, and reports each cmdlet as the Unix command that does the same, so that every rule applies.
"""
