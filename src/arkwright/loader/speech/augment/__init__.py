"""The steps that change a waveform or its features, and the files that they draw on."""
