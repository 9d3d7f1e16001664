"""Programs that run commands which a file lists: package managers, make and just."""
