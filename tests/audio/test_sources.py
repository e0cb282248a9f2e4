import errno
import os
import shlex
import socket
import struct
import subprocess
import sys

import kaldiio
import numpy as np
import pytest
from audio.recordings import RATE, by_ffmpeg, by_soundfile, tones

from arkwright.audio import command, window
from arkwright.audio.decode import AudioError, decode_bytes, read_clip, read_clips
from arkwright.audio.source import AudioSource, Span
from arkwright.reasons import Reason


def refusal(location, **fields):
    with pytest.raises(AudioError) as caught:
        read_clip(AudioSource(str(location), **fields))
    return caught.value


def test_paths_that_are_not_readable_files(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "empty").touch()
    for name in ("absent", "empty/below", "nul\0"):
        assert refusal(tmp_path / name).reason == Reason.MISSING_FILE
    for name in (".", "fifo", "loop", "empty", "x" * 300):
        error = refusal(tmp_path / name)
        assert error.reason == Reason.UNREADABLE_AUDIO
        assert str(tmp_path) in str(error)


def test_no_permission_is_a_reject_but_no_descriptors_is_not(monkeypatch, tmp_path):
    def failing_open(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "open", failing_open)
    code = errno.EACCES
    assert refusal(tmp_path / "a.wav").reason == Reason.UNREADABLE_AUDIO
    code = errno.EMFILE
    with pytest.raises(OSError):
        read_clip(AudioSource(str(tmp_path / "a.wav")))


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "opus", "m4a"])
def test_a_disk_error_at_any_read_propagates(monkeypatch, tmp_path, kind):
    path = tmp_path / "audio"
    path.write_bytes(by_ffmpeg(kind))
    real_pread, reads, failing = os.pread, 0, None

    def pread(*arguments):
        nonlocal reads
        reads += 1
        if reads == failing:
            raise OSError(errno.EIO, "the disk failed")
        return real_pread(*arguments)

    monkeypatch.setattr(os, "pread", pread)
    read_clip(AudioSource(str(path)), Span(0.5))
    assert reads > 1
    for failing in range(1, reads + 1):  # noqa: B007
        reads = 0
        with pytest.raises(OSError, match="the disk failed"):
            list(read_clips(AudioSource(str(path)), [Span(0.5)]))


def test_plain_wav_takes_one_read_no_copy_and_no_audio_library(monkeypatch, tmp_path):
    path = tmp_path / "a.wav"
    path.write_bytes(by_soundfile(tones()))
    real_pread, buffers = os.pread, []
    monkeypatch.setattr(os, "pread", lambda *a: buffers.append(real_pread(*a)) or buffers[-1])
    clip = read_clip(AudioSource(str(path)))
    [buffer] = buffers
    assert np.shares_memory(clip.samples, np.frombuffer(buffer, np.uint8))
    script = f"""
import sys
from arkwright.audio import convert, decode, encode, source
clip = decode.read_clip(source.AudioSource({str(path)!r}))
encode.encode(convert.convert(clip.samples, 16000, 16000), 16000, "wav")
print(sorted({{"av", "soundfile", "soxr"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"[]\n"


@pytest.mark.parametrize(
    ("kind", "sized"), [("wav", False), ("flac", False), ("wav", True), ("opus", True)]
)
def test_a_stretch_of_a_larger_file(tmp_path, kind, sized):
    data, path = by_ffmpeg(kind), tmp_path / "archive"
    path.write_bytes(b"key " + data + b"next " + data)
    clip = read_clip(AudioSource(str(path), 4, len(data) if sized else None))
    np.testing.assert_array_equal(clip.samples, decode_bytes(data).samples)
    assert f"{path}:2" in str(refusal(path, offset=2))
    assert "truncated" in str(refusal(path, offset=4, size=3 * len(data)))


@pytest.mark.parametrize(
    "options", [{}, {"write_function": "soundfile", "write_kwargs": {"format": "flac"}}]
)
def test_records_of_a_kaldiio_ark(tmp_path, options):
    ark, scp = str(tmp_path / "a.ark"), tmp_path / "a.scp"
    kaldiio.save_ark(ark, {str(n): (RATE, tones(seed=n)) for n in range(2)}, str(scp), **options)
    offsets = [int(line.rpartition(":")[2]) for line in scp.read_text().splitlines()]
    for seed, offset in enumerate(offsets):
        np.testing.assert_array_equal(read_clip(AudioSource(ark, offset)).samples, tones(seed=seed))


def test_playlists_are_not_followed(tmp_path):
    (tmp_path / "real.mp3").write_bytes(by_ffmpeg("mp3"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in ("real.mp3", f"http://127.0.0.1:{server.getsockname()[1]}/real.mp3"):
            playlists = {
                "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST",
                "a.ffconcat": f"ffconcat version 1.0\nfile {target}\n",
            }
            for name, text in playlists.items():
                for disguise in (b"", b"ID3\x03" + bytes(6), by_ffmpeg("mp3-plain")[45:49]):
                    (tmp_path / name).write_bytes(disguise + text.encode())
                    assert refusal(tmp_path / name).reason == Reason.UNREADABLE_AUDIO
        assert refusal(target).reason == Reason.MISSING_FILE
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("memory_bytes", [1000, 1 << 20])
def test_a_command_runs_once_for_all_spans(monkeypatch, tmp_path, memory_bytes):
    monkeypatch.setattr(window, "PRELOAD_BYTES", memory_bytes)
    monkeypatch.chdir(tmp_path)
    data = by_soundfile(tones())
    # SoX estimates the length when it changes the speed, and may promise too much.
    (tmp_path / "a b.wav").write_bytes(data[:40] + struct.pack("<I", len(data)) + data[44:])
    source = AudioSource(f"echo ran >> runs; cat {shlex.quote('a b.wav')} | cat", is_command=True)
    clips = dict(read_clips(source, [Span(1.0), Span(0, 1.0)]))
    np.testing.assert_array_equal(np.concatenate([clips[1].samples, clips[0].samples]), tones())
    assert (tmp_path / "runs").read_text() == "ran\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("echo RIFF; printf 'no %s' luck >&2; exit 3", "status 3: no luck"),
        ("arkwright-no-such-program", "status 127"),
        ("cat", "printed nothing"),
        ("echo \0", "cannot be run"),
    ],
)
def test_failed_commands(line, words):
    error = refusal(line, is_command=True)
    assert error.reason == Reason.COMMAND_FAILED
    assert words in str(error)


def test_endless_output_meets_the_limit(monkeypatch):
    monkeypatch.setattr(command, "MAX_COMMAND_BYTES", 100_000)
    assert refusal("yes", is_command=True).reason == Reason.OVER_LIMIT


def test_a_path_is_never_given_to_a_shell(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    name = "$(touch ran); x.flac |"
    (tmp_path / name).write_bytes(by_ffmpeg("flac"))
    np.testing.assert_array_equal(read_clip(AudioSource(name)).samples, tones())
    assert os.listdir() == [name]
