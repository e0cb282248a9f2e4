"""The jobs that decode one chunk, and compute its features."""
