"""Exporters: each writes what one toolkit trains from, into `results/export/NAME`."""
