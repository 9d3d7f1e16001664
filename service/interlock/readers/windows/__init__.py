"""The reader of cmd, Windows' own programs, and what they share with the reader of PowerShell."""
