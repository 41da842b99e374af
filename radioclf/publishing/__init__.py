"""From results and decisions to a catalogue that can be published."""
