"""Finding what was heard in what was written.

`sides` makes units of both, `anchors` pairs the equal ones, `links` takes apart what lies between,
`runs` judges it, and `transcript` and `cues` cut the recording by the result.
"""

from arkwright.recognition.matching.cues import Mending, mend_cues
from arkwright.recognition.matching.transcript import cut_by_transcript

__all__ = ["Mending", "cut_by_transcript", "mend_cues"]
