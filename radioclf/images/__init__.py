"""FITS images, and the cutouts that we take from them."""
