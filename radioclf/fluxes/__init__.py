"""Measuring a source that one image shows in a second image."""
