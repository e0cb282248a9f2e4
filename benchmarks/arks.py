"""Our ark codec against kaldiio: CPU time, and whether compression gives Kaldi's bytes.

python benchmarks/arks.py
"""

import io
import subprocess
import time

from common import kaldi_folder, one_core, print_table, speech

one_core()

import kaldiio  # noqa: E402

from arkwright.features import fbank  # noqa: E402
from arkwright.formats.ark import matrix_parts, read_archive  # noqa: E402

UTTERANCES, SECONDS, ROUNDS = 360, 10, 7


def write_ours(table, compress):
    file = io.BytesIO()
    for key, matrix in table.items():
        file.writelines([f"{key} ".encode(), *matrix_parts(matrix, compress)])
    return file.getvalue()


def write_kaldiio(table, compress):
    file = io.BytesIO()
    kaldiio.save_ark(file, table, compression_method=2 if compress else None)
    return file.getvalue()


def read_ours(ark):
    return sum(len(matrix) for _, matrix in read_archive(io.BytesIO(ark), "ark"))


def read_kaldiio(ark):
    return sum(len(matrix) for _, matrix in kaldiio.load_ark(io.BytesIO(ark)))


def least_milliseconds(function, *arguments):
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return f"{min(times) * 1000:.0f}"


def compare_with_kaldi(table, kaldi):
    command = [kaldi / "copy-feats", "--compress", "--compression-method=2", "ark:-", "ark:-"]
    plain = write_ours(table, False)
    theirs = subprocess.run(command, input=plain, capture_output=True, check=True).stdout
    rows = []
    for name, write in (("Arkwright", write_ours), ("kaldiio", write_kaldiio)):
        ours, size = write(table, True), len(theirs) // len(table)
        same = sum(
            ours[at : at + size] == theirs[at : at + size] for at in range(0, len(ours), size)
        )
        differing = sum(a != b for a, b in zip(ours, theirs, strict=True))
        rows.append([name, f"{same} of {len(table)}", f"{differing:,} of {len(theirs):,}"])
    print_table(["Compressed by", "Matrices equal to Kaldi's", "Bytes that differ"], rows)


def main():
    table = {f"utt{number:04}": fbank(speech(SECONDS, number)) for number in range(UTTERANCES)}
    rows = []
    for form, compress in (("plain", False), ("compressed", True)):
        ark = write_ours(table, compress)
        writing = [least_milliseconds(f, table, compress) for f in (write_ours, write_kaldiio)]
        reading = [least_milliseconds(f, ark) for f in (read_ours, read_kaldiio)]
        rows += [[f"Write, {form}", *writing], [f"Read, {form}", *reading]]
    print_table(["CPU ms for an hour of 80-bin fbank, in memory", "Arkwright", "kaldiio"], rows)
    if kaldi := kaldi_folder():
        compare_with_kaldi(table, kaldi)
    else:
        print("Kaldi is not installed, so the bytes were not compared.")


if __name__ == "__main__":
    main()
