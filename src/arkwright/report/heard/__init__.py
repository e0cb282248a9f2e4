"""The report's section on what was checked, cut and transcribed."""
