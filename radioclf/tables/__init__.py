"""Catalogues in, and tables of results out.

Every format is held as an Arrow table, which stores text without padding or per-cell objects.
A column's unit, UCD and description are in its field's metadata.
"""
