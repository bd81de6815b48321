"""Output files: their formats, and how one comes to stand under its name only when whole."""
