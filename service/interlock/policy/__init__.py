"""Pure decisions on frozen values. Nothing here does I/O or reads a clock."""
