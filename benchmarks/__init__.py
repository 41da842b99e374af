"""Speed and memory against their targets. Run from a clone, on an idle machine."""
