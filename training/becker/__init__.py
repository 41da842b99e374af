"""Becker, Vaccari, Prescott & Grobler 2021 (MNRAS 503, 1828): 13 networks, compared."""
