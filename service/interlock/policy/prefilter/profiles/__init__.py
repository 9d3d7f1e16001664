"""What the prefilter knows of each program, worked out from the rules and the readers' tables."""
