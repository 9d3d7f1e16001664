"""From words to arguments: braces, tildes, parameters, substitutions and field splitting."""
