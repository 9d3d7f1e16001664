"""One module for each subcommand, holding a click command named `command`. Helpers live one level up."""
