"""The one package that looks at an agent's files: facts, snapshots and undo."""
