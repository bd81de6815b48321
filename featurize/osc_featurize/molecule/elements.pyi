SYMBOLS: tuple[str, ...]
