"""Git: its options, its configuration, and the checks that its rules name."""
