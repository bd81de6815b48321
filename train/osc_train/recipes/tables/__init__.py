"""The published tables that the bundled models learn from, cleaned and merged."""
