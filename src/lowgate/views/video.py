"""Frames as a video file, encoded by ffmpeg while the next ones are drawn."""

import errno
import itertools
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import IO

import imageio_ffmpeg
import numpy as np

from lowgate import progress
from lowgate.files.atomic import replacing

# A palette for each frame, since one for them all would hold the whole film in memory.
_PALETTE = "split[a][b];[a]palettegen=64:stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
_EVEN = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -pix_fmt yuv420p"
PIXELS = {3: "rgb24", 4: "rgb0"}  # by the number of channels
ENCODINGS = {
    ".mp4": f"{_EVEN} -c:v libx264 -preset superfast -crf 29 -g 50 -movflags +faststart",
    ".gif": f"-filter_complex {_PALETTE}",
}


def write_video(path: Path, frames: Iterable[np.ndarray], frames_a_second: float) -> None:
    """Frames are [height, width, channels]. The path's suffix is one of `ENCODINGS`."""
    suffix, later = path.suffix.lower(), iter(frames)
    options, first = ENCODINGS[suffix].split(), next(later)
    with replacing(path) as partial:
        source = [
            "-f",
            "rawvideo",
            "-pix_fmt",
            PIXELS[first.shape[2]],
            "-s",
            "{1}x{0}".format(*first.shape),
        ]
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *source]
        command += ["-r", str(frames_a_second), "-i", "-", *options, "-f", suffix[1:]]
        # imageio's own writer would ignore a failure, such as a full disk, at the very end.
        with subprocess.Popen([*command, f"file:{partial}"], stdin=PIPE, stderr=PIPE) as encoder:
            assert encoder.stdin
            with suppress(BrokenPipeError):
                _feed(encoder.stdin, itertools.chain([first], later))
            complaint = encoder.communicate()[1].decode(errors="replace").strip()
        if encoder.returncode:
            raise OSError(errno.EIO, f"ffmpeg could not write it: {complaint[-300:]}")


def _feed(pipe: IO[bytes], frames: Iterable[np.ndarray]) -> None:
    """A frame is larger than a pipe, so each is written by a thread while the next is drawn."""
    with ThreadPoolExecutor(1) as writer:
        written = writer.submit(int)
        for frame in frames:
            written.result()
            progress.count("frames")
            written = writer.submit(pipe.write, np.ascontiguousarray(frame).data)
        written.result()
