"""From a command or a tool call to its effects. Nothing here knows a rule."""
