"""The outside services: cutouts, names and the FIRST catalogue."""
