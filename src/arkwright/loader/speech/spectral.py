"""The public name of `augment.spectral`."""

from arkwright.loader.speech.augment.spectral import *  # noqa: F403
