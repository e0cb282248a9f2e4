"""The public name of `augment.distortions`."""

from arkwright.loader.speech.augment.distortions import *  # noqa: F403
