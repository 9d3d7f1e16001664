"""What people and models are shown: masking, cards and the log."""
