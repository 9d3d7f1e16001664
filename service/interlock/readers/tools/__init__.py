"""From a tool call to the files that it touches, and the commands and SQL that it runs.

`catalog` lists the agents' own tools. Any other tool, such as an MCP server's, is judged by the words of its
name and the names of its arguments.
"""

from interlock.readers.tools.reader import read, use_of

__all__ = ["read", "use_of"]
