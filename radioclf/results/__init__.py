"""Tables of results: reading, upgrading, stacking, deriving and writing them."""
