import io
import subprocess

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

from marginline import render
from marginline.errors import InvalidInput, MarginlineError
from marginline.render.video import MOST_FRAMES, frame_epochs
from tests.geometry.models import LIMITS, cancer, model_of, perceptron, query, table


def animate(model, format="gif", fps=4, title=None, **fields):
    return render.animation(model, query(**fields), LIMITS, title, format, fps)


def frames_of(gif):
    return [
        np.asarray(f.convert("L"), int) for f in ImageSequence.Iterator(Image.open(io.BytesIO(gif)))
    ]


def test_a_video_is_h264_that_browsers_can_stream(tmp_path):
    video = animate(model_of("separating perceptron"), "mp4", fps=3)
    assert video.index(b"moov") < video.index(b"mdat")
    path = tmp_path / "video.mp4"
    path.write_bytes(video)
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", path, "-f", "null", "-"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    for fact in ("h264", "yuv420p", "3 fps", "Duration: 00:00:03.00", "frame=    9"):
        assert fact in report


def test_the_picture_moves_while_its_axes_stay():
    gif = animate(model_of("three classes, perceptron"), epoch=5, fps=5)
    frames = frames_of(gif)
    assert len(frames) == 6
    assert Image.open(io.BytesIO(gif)).info["duration"] == 200
    assert np.abs(frames[0] - frames[-1]).mean() > 1
    for frame in frames:
        assert (frame[:, :90] == frames[0][:, :90]).all()
        assert (frame[-60:] == frames[0][-60:]).all()


def test_a_frame_keeps_nothing_of_those_before_it():
    model = model_of("separating perceptron")
    first, *_, last = frames_of(animate(model))
    plot = (slice(80, 480), slice(110, 680))
    ink = [frame[plot] < 40 for frame in (first, last)]
    assert (ink[0] & ink[1]).sum() < 0.1 * ink[0].sum()


def test_the_normal_plane_one_feature_and_awkward_names():
    assert len(frames_of(animate(perceptron(cancer(), epochs=2)))) == 3
    rows = table([[0], [1], [2], [3]], ["$\\a{$", "$\\a{$", "_猫\x01", "_猫\x01"], ["$x_$"])
    model = perceptron(rows, epochs=1, initial_weights=[0.0, 0.0])
    assert len(frames_of(animate(model, title="$\\b{$ 😀"))) == 2
    assert len(frames_of(animate(model, epoch=0))) == 1


@pytest.mark.parametrize("last", [0, 1, 50, 100, 101, 350, 100_000])
def test_long_runs_are_thinned(last):
    epochs = frame_epochs(last)
    assert (epochs[0], epochs[-1], len(epochs)) == (0, last, min(last + 1, MOST_FRAMES))
    assert (np.diff(epochs) > 0).all()


def test_an_svm_has_no_video():
    with pytest.raises(InvalidInput, match="Only a perceptron"):
        animate(model_of("linear"))


def test_an_encoder_that_fails_is_reported(monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", "false")
    with pytest.raises(MarginlineError, match="encoder failed"):
        animate(model_of("separating perceptron"))


def test_the_score_plane_has_a_frame_for_each_epoch():
    film = animate(model_of("perceptron"), plane="score", epoch=3)
    assert Image.open(io.BytesIO(film)).n_frames == 4
