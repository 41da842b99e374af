"""How ``cutout`` is trained: by the recipe of ``default``, on all the sky at a position."""
