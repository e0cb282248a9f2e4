"""The public name of `augment.waveform`."""

from arkwright.loader.speech.augment.waveform import *  # noqa: F403
