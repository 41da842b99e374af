"""Files, processes and threads: what radioclf needs of the machine."""
