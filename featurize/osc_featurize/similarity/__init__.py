"""Keys and similarities of whole molecules."""
