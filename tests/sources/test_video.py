import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest
from pydantic import ValidationError

from m4forge import InputError
from m4forge.imaging.pixels import load_pixels
from m4forge.sources.readers import video
from tests.sources.support import pulled, read, reasons, scenery, source


def panning(count, seed=0, speed=1, size=(96, 64)):
    return (np.roll(scenery(seed, size), speed * index, axis=1) for index in range(count))


def film(path, frames, times=None, prepare=lambda stream: None, **options):
    """At ten frames a second, unless `times` gives each one's in milliseconds."""
    frames = list(frames)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", 10, {"crf": "12", "g": "10", "bf": "0"})
        stream.height, stream.width = frames[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        prepare(stream)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts, frame.time_base = times[index] if times else 100 * index, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def gap(image, pixels):
    return np.abs(load_pixels(image.location).astype(int) - pixels).mean()


@pytest.mark.parametrize("name", ["a.mp4", "a.MKV", "a.ts", "50% #1: é.mov"])
def test_clips_hold_the_frames_of_their_times(tmp_path, name):
    frames = list(panning(46, speed=2))
    film(tmp_path / name, frames)
    clips, drops = read("video", tmp_path, path=name)
    assert [clip.id for clip in clips] == [f"{name}@0.000s", f"{name}@2.000s"]
    assert drops == [("clip too short", f"{name}@4.000s")]
    assert clips[1].times == pytest.approx(np.arange(2, 3.9, 0.2))
    assert (clips[1].ordered, clips[1].group) == (True, name)
    for image, time in zip(clips[1].images, clips[1].times, strict=True):
        assert np.argmin([gap(image, frame) for frame in frames]) == round(10 * time)
        assert image.location.startswith(str(tmp_path / "workspace"))


@pytest.mark.parametrize("name", ["a.avi", "a.ts", "a.flv", "a.h264"])
def test_reordered_frames_keep_their_times_in_any_container(tmp_path, name):
    with av.open(str(tmp_path / name), "w") as container:
        stream = container.add_stream("libx264", 10, {"bf": "3", "b_strategy": "0"})
        stream.width, stream.height = 96, 64
        for pixels in panning(20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    (clip,), drops = read("video", tmp_path, path=name)
    assert (clip.id, drops) == (f"{name}@0.000s", [])
    assert clip.times == pytest.approx(np.arange(0, 1.9, 0.2))


def test_a_variable_rate_keeps_true_times_and_repeats_no_frame(tmp_path):
    times = [0, 30, 60, 90, 210, 250, 1300, 1410, 1450, 1900]
    film(tmp_path / "a.mp4", panning(10), times)
    (clip,), _ = read("video", tmp_path, path="a.mp4")
    assert clip.times == (0, 0.21, 1.3, 1.41, 1.9)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_frames_are_turned_as_a_player_turns_them(tmp_path, turns, mirrored):
    film(
        tmp_path / "a.mp4",
        panning(1),
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    (still,), _ = read("video", tmp_path, path="a.mp4", single_frames=True)
    shown = np.rot90(scenery(), turns)
    assert gap(still.images[0], shown[:, ::-1] if mirrored else shown) < 8


@pytest.mark.parametrize(("settings", "size"), [({}, (64, 192)), ({"max_side": 96}, (32, 96))])
def test_wide_pixels_are_made_square_before_the_turn(tmp_path, settings, size):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)

    film(tmp_path / "a.mp4", panning(1), prepare=prepare)
    (still,), _ = read("video", tmp_path, path="a.mp4", single_frames=True, **settings)
    assert load_pixels(still.images[0].location).shape[1::-1] == size


def test_a_cut_starts_a_new_clip_but_fast_motion_and_exposure_do_not(tmp_path):
    brightening = [frame // 2 + 60 * (n > 8) for n, frame in enumerate(panning(20, seed=2))]
    brightening = [frame.astype(np.uint8) for frame in brightening]
    film(tmp_path / "a.mp4", [*panning(14), *panning(4, seed=1), *brightening])
    clips, drops = read("video", tmp_path, path="a.mp4")
    assert [(clip.times[0], clip.times[-1]) for clip in clips] == [(0, 1.2), (1.8, 3.6)]
    assert drops == [("clip too short", "a.mp4@1.400s")]

    speeding_up = [np.roll(scenery(), n * n // 3, axis=1) for n in range(20)]
    film(tmp_path / "fast.mp4", speeding_up)
    (clip,), drops = read("video", tmp_path, path="fast.mp4")
    assert (len(clip.images), drops) == (10, [])


@pytest.mark.parametrize(("name", "options"), [("a.mkv", {}), ("a.mp4", {"movflags": "faststart"})])
def test_a_truncated_file_gives_what_it_has_and_is_counted(tmp_path, name, options):
    data = film(tmp_path / name, panning(80), **options).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    clips, drops = read("video", tmp_path, path=name)
    assert 1 <= len(clips) <= 2
    assert "truncated video" in reasons(drops)


def test_no_clip_spans_damage(tmp_path):
    path = film(tmp_path / "a.mp4", panning(50))
    with av.open(str(path)) as container:
        place = list(container.demux())[23].pos
    data = bytearray(path.read_bytes())
    data[place : place + 8] = b"\xff" * 8
    path.write_bytes(data)
    clips, drops = read("video", tmp_path, path="a.mp4", clip_seconds=4)
    assert [(clip.times[0], clip.times[-1]) for clip in clips] == [(0, 2.2), (3, 4.8)]
    assert drops == [("damaged part of a video", "a.mp4 (from 2.3 s)")]


def test_files_that_hold_no_video_are_counted(tmp_path):
    film(tmp_path / "v/good.ts", panning(20))
    (tmp_path / "v/empty.mp4").touch()
    (tmp_path / "v/list.avi").write_text("ffconcat version 1.0\nfile good.ts\n")
    (tmp_path / "v/notes.txt").write_text("no video")
    with av.open(str(tmp_path / "v/song.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux([*stream.encode(frame), *stream.encode()])
    found = pulled("video", tmp_path, path="v")
    assert [clip.id for clip in found.samples] == ["good.ts@0.000s"]
    assert {drop.example.split()[0]: drop.reason for drop in found.drops} == {
        "empty.mp4": "corrupt video",
        "list.avi": "corrupt video",
        "song.mp4": "file without video",
    }


def test_single_frames_take_labels_from_paths_and_groups_from_clips(tmp_path):
    film(tmp_path / "v/jump/1.mp4", panning(30))
    film(tmp_path / "v/stray.mp4", panning(1))
    settings = {"single_frames": True, "fps": 1, "group_by": "clip", "pattern": "{action}/*"}
    found = pulled("video", tmp_path, path="v", **settings)
    assert [(len(one.images), one.action, one.group) for one in found.samples] == [
        (1, "jump", f"jump/1.mp4@{start}.000s") for start in (0, 0, 2)
    ]
    assert found.drops == [("path does not match the pattern", "stray.mp4")]


def test_a_rebuild_decodes_only_when_a_file_has_changed(tmp_path, monkeypatch):
    decoded, decode = [], video.decode_video
    monkeypatch.setattr(video, "decode_video", lambda *a: decoded.append(a) or decode(*a))
    film(tmp_path / "a.mp4", panning(20))
    first = pulled("video", tmp_path, path="a.mp4")
    assert (pulled("video", tmp_path, path="a.mp4"), len(decoded)) == (first, 1)
    film(tmp_path / "a.mp4", panning(20, seed=1))
    assert pulled("video", tmp_path, path="a.mp4").samples != first.samples


def test_a_long_clip_is_not_held_in_memory(tmp_path):
    film(tmp_path / "a.mp4", panning(100, size=(320, 240)))
    read("video", tmp_path, path="a.mp4", fps=1)  # So that imports are not measured.
    tracemalloc.start()
    (clip,), _ = read("video", tmp_path, path="a.mp4", fps=10, clip_seconds=10)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(clip.images) == 100
    assert peak < 15 * 320 * 240 * 3


def test_bad_settings_and_an_absent_library_are_explained(tmp_path, monkeypatch):
    with pytest.raises(ValidationError, match="needs two frames"):
        source("video", tmp_path, path=".", fps=0.5)
    with pytest.raises(InputError, match="no videos in"):
        pulled("video", tmp_path, path=".")
    monkeypatch.setattr(video, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="Install the `video` extra"):
        source("video", tmp_path, path=".").missing()
