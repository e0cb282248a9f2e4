"""Models behind one interface, and the matching of what they heard with what was written."""
