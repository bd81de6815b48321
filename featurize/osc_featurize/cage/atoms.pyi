CAGE_FEATURES: int
BOND_ORDERS: tuple[float, ...]
