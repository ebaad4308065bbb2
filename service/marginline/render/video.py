"""A perceptron's training, as H.264 or GIF."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np

from marginline.errors import InvalidInput, MarginlineError
from marginline.geometry import ViewQuery
from marginline.geometry.view import View, replay, resolve
from marginline.limits import Limits
from marginline.model import Model
from marginline.render import captions
from marginline.render.picture import Picture
from marginline.render.scene import Scene, compose
from marginline.render.style import house_style
from marginline.render.text import Lettering

MOST_FRAMES = 101
_DPI = 110

_ENCODING = {
    "mp4": [
        # H.264 needs even sides, and browsers take an untagged video's colours in differing ways.
        *("-vf", "crop=trunc(iw/2)*2:trunc(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p"),
        *("-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"),
        *("-c:v", "libx264", "-preset", "superfast", "-crf", "20", "-movflags", "+faststart"),
    ],
    "gif": ["-vf", "split[a][b];[a]palettegen[colours];[b][colours]paletteuse=dither=none"],
}


def video(
    model: Model, query: ViewQuery, limits: Limits, title: str | None, format: str, fps: float
) -> bytes:
    if model.history is None:
        raise InvalidInput(
            "Only a perceptron has epochs to animate, and this model is an SVM. "
            "Ask for plot.png or plot.svg."
        )
    last = resolve(model, query, limits)
    assert last.model.history is not None
    views = replay(last, query, frame_epochs(last.model.history.epochs))
    last = views[-1]
    steps = compose(last, limits).steps
    frames = [(view, compose(view, limits, steps)) for view in views]
    # The legend names whatever any frame draws.
    everything = Scene(steps)
    for _, scene in frames:
        everything.boundary += scene.boundary
        everything.margins += scene.margins
        everything.decision += scene.decision
        everything.units += scene.units
    notes = captions.notes(last)
    if last.plane.kind == "normal":
        notes.append("The axes are those of the last epoch, so earlier frames are slices.")
    with house_style():
        lettering = Lettering(any_script=False)
        picture = Picture(last, everything, model.history, title, notes, lettering, _DPI)
        return _encode(_draw(picture, frames), picture.canvas.get_width_height(), format, fps)


def frame_epochs(last: int) -> list[int]:
    """Every epoch from 0, or for a long run a choice that is densest early, where most happens."""
    frames = np.arange(min(last + 1, MOST_FRAMES))
    skipped = (last - frames[-1]) * (frames / max(frames[-1], 1)) ** 3
    epochs: list[int] = (frames + skipped.astype(int)).tolist()
    return epochs


def _draw(picture: Picture, frames: list[tuple[View, Scene]]) -> Iterator[memoryview]:
    """The axes, legend and colour bar are drawn once, and each frame on a copy of them."""
    canvas: Any = picture.canvas  # Matplotlib gives its Agg canvas no types
    for artist in picture.show(*frames[0]):
        artist.set_animated(True)
    canvas.draw()
    background = canvas.copy_from_bbox(picture.figure.bbox)
    for frame in frames:
        canvas.restore_region(background)
        for artist in picture.show(*frame):
            picture.figure.draw_artist(artist)
        yield canvas.buffer_rgba()


def _encode(frames: Iterator[memoryview], size: tuple[int, int], format: str, fps: float) -> bytes:
    # Not a pipe: faststart goes back to put the index first.
    with tempfile.TemporaryDirectory() as folder:
        output, log = Path(folder, f"video.{format}"), Path(folder, "log")
        command = [
            *(imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error"),
            *("-f", "rawvideo", "-pix_fmt", "rgb0", "-s", "{}x{}".format(*size)),
            *("-framerate", f"{fps:f}", "-i", "pipe:", *_ENCODING[format], str(output)),
        ]
        # If the encoder dies, its log says more than the broken pipe does.
        with (
            log.open("wb") as errors,
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors) as encoder,
        ):
            assert encoder.stdin is not None
            encoder.stdin.writelines(frames)
        if encoder.returncode:
            raise MarginlineError(f"The video encoder failed: {log.read_text()[-300:]}")
        return output.read_bytes()
