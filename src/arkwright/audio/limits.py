"""Limits on audio, well above real data. Light to import: the configuration uses it."""

MAX_CHANNELS = 64
MIN_SAMPLE_RATE = 1_000
MAX_SAMPLE_RATE = 768_000
MAX_RECORDING_SECONDS = 48 * 3600
# One clip is one array; this is nine hours at 16 kHz.
MAX_CLIP_SAMPLES = 1 << 29
MAX_COMMAND_BYTES = 16 << 30
# How far a segment may end after its recording and still be trimmed, as in Kaldi.
MAX_OVERSHOOT_SECONDS = 0.5
# How much audio a file may lack of what its header promises.
MAX_MISSING_SECONDS = 0.1
MAX_MISSING_SHARE = 0.1
# One step of a container's clock: forwards, which inserts silence, and back, which drops samples.
MAX_GAP_SECONDS = 3600
MAX_OVERLAP_SECONDS = 1.0
MAX_FORMAT_CHANGES = 1000
# Float audio may pass full scale a little. Far beyond it, the scale itself is wrong.
MAX_FLOAT_PEAK = 100.0

OPUS_SAMPLE_RATES = (8_000, 12_000, 16_000, 24_000, 48_000)
