"""Positions, the matching of lists of them, and beams and surveys."""
