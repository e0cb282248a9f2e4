"""The columns of a split whose audio a recogniser has heard."""

import numpy as np
import pyarrow as pa

_WORD = pa.struct(
    {"word": pa.string(), "start": pa.float64(), "end": pa.float64(), "score": pa.float64()}
)
HEARD = pa.schema(
    {
        "text_origin": pa.string(),
        "asr_text": pa.string(),
        "asr_cer": pa.float64(),
        "words": pa.list_(_WORD),
    }
)


def at_speeds(words: pa.ChunkedArray, speeds: np.ndarray) -> pa.Array:
    """The column `words`, timed as in each row's copy."""
    lists = words.combine_chunks()
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    word, start, end, score = lists.flatten().flatten()
    times = (pa.array((it.to_numpy() / speeds.repeat(lengths)).round(3)) for it in (start, end))
    values = pa.StructArray.from_arrays([word, *times, score], fields=list(_WORD))
    offsets = pa.array(np.append(0, lengths.cumsum()), pa.int32())
    return pa.ListArray.from_arrays(offsets, values, lists.type, mask=lists.is_null())
