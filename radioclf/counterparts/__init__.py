"""The same sources in other data: their host galaxies, and their flux in a second survey."""
