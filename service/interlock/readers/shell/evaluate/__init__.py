"""Following a syntax tree along every path that it may take."""
