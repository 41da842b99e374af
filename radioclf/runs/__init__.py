"""Classifying a whole catalogue: progress kept on disk, work spread over cores or a cluster."""
