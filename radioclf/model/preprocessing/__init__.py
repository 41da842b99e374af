"""From the pixels of a source to the array that a network takes."""
