import subprocess
import sys

import numpy as np
import soundfile

_DECODE_THEN_FORK = """
import gc, os, signal, sys
from arkwright.audio.decode import read_clip
from arkwright.audio.source import AudioSource

gc.disable()
read_clip(AudioSource(sys.argv[1]))
if os.fork() == 0:
    signal.alarm(10)
    gc.collect()
    os._exit(0)
sys.exit(os.wait()[1])
"""


def test_decoding_leaves_nothing_that_hangs_a_forked_worker(tmp_path):
    soundfile.write(tmp_path / "a.mp3", np.zeros((8000, 2)), 16000)
    subprocess.run([sys.executable, "-c", _DECODE_THEN_FORK, tmp_path / "a.mp3"], check=True)
