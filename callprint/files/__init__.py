"""The commands' work on files: reading, scanning, loading and sending."""
