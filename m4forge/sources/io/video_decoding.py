"""Decodes a video file into upright frames at a steady rate. The only user of PyAV."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from m4forge.imaging.pixels import Pixels, turn_upright
from m4forge.schemas.limits import MOST_PIXELS, excess_of_pixels
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.cuts import CutFinder

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

# Left open, FFmpeg would follow a playlist that is named like a video to other files and hosts.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,h264,hevc,gif,mxf"
_THUMBNAIL = (48, 32)
_TIMESTAMP_ERROR = 0.002
_MISSING_SECONDS_TOLERATED = 0.5

# From the signs in a display matrix to the EXIF orientation that does the same.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


class Still(NamedTuple):
    pixels: Pixels
    time: float
    """In seconds since the first frame."""
    slot: int
    """Which 1/fps of a second it stands for."""
    shot: int
    """Goes up at every cut, and wherever frames are lost."""


def decode_video(path: Path, fps: float, max_side: int) -> Iterator[Still | Unusable]:
    """The first frame of each 1/fps of a second. An Unusable stands for a part that is lost."""
    import av

    try:
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        with av.open(str(path), container_options=options, metadata_errors="ignore") as container:
            cover = av.stream.Disposition.attached_pic
            streams = [one for one in container.streams.video if not one.disposition & cover]
            if streams:
                yield from _stills(container, streams[0], fps, max_side)
            else:
                yield Unusable("file without video")
    except (av.FFmpegError, OSError) as error:
        yield Unusable("corrupt video", error.strerror)


def _stills(
    container: InputContainer, stream: VideoStream, fps: float, max_side: int
) -> Iterator[Still | Unusable]:
    from av.video.reformatter import VideoReformatter

    if stream.codec_context and (excess := excess_of_pixels(stream.width, stream.height)):
        yield Unusable("corrupt video", excess)
        return
    cuts, shrinker = CutFinder(), VideoReformatter()
    shot, slot, size = 0, -1, None
    for timed in _timed_frames(container, stream):
        if isinstance(timed, Unusable):
            shot += 1
            yield timed
            continue
        frame, time = timed
        small = shrinker.reformat(frame, *_THUMBNAIL, "rgb24", interpolation="AREA", threads=1)
        is_cut = cuts.is_cut_before(np.asarray(small.to_ndarray(), np.uint8))
        shot += is_cut or size != (frame.width, frame.height)
        size = frame.width, frame.height
        if (own_slot := math.floor((time + _TIMESTAMP_ERROR) * fps)) > slot:
            slot = own_slot
            yield Still(_as_displayed(frame, stream, max_side), round(time, 3), slot, shot)


def _timed_frames(
    container: InputContainer, stream: VideoStream
) -> Iterator[tuple[VideoFrame, float] | Unusable]:
    """Sound frames with rising times. After damage, none until a key frame has mended it."""
    interval = 1 / float(stream.guessed_rate or stream.average_rate or 25)
    origin, time, damaged = None, -interval, False
    for frame in _frames(container, stream):
        if isinstance(frame, Unusable):
            yield frame
        elif frame is None or frame.is_corrupt:
            if not damaged:
                yield Unusable("damaged part of a video", f"from {time + interval:.1f} s")
            damaged = True
        elif frame.key_frame or not damaged:
            damaged = False
            # AVI has no presentation times, and FFmpeg's guesses at them come out of order.
            stamp = frame.dts if container.format.name == "avi" else frame.pts
            if stamp is None or stream.time_base is None:
                time += interval
            else:
                clock = float(stamp * stream.time_base)
                if origin is None or clock - origin <= time:  # Joined files restart the clock.
                    origin = clock - (time + interval)
                time = clock - origin
            yield frame, time
    if time < 0 and not damaged:
        yield Unusable("corrupt video", "it has no frames")


def _frames(
    container: InputContainer, stream: VideoStream
) -> Iterator[VideoFrame | Unusable | None]:
    """None for a packet that cannot be decoded."""
    import av

    if stream.codec_context is None:
        raise av.DecoderNotFoundError(0, "its codec is not supported")
    stream.codec_context.thread_count = 1  # Files are read side by side.
    stream.codec_context.options["max_pixels"] = str(MOST_PIXELS)  # Frames may grow midway.
    reached = 0.0
    for packet in container.demux():
        if (stamp := packet.pts or packet.dts) is not None and packet.time_base:
            reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == stream.index:
            try:
                yield from [None] if packet.is_corrupt else stream.decode(packet)
            except av.FFmpegError:
                yield None
    promised = (container.duration or 0) / av.time_base
    if reached and promised - reached > _MISSING_SECONDS_TOLERATED:
        yield Unusable("truncated video", f"it ends at {reached:.1f} s of {promised:.1f} s")


def _as_displayed(frame: VideoFrame, stream: VideoStream, max_side: int) -> Pixels:
    pixels = np.asarray(frame.to_ndarray(format="rgb24", threads=1), np.uint8)
    if frame.interlaced_frame:  # Its odd and even rows show different moments.
        pixels = pixels[::2]
    width = frame.width * float(stream.sample_aspect_ratio or 1)
    scale = min(1, max_side / max(width, frame.height))
    size = max(1, round(width * scale)), max(1, round(frame.height * scale))
    if size != pixels.shape[1::-1]:
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)
    return turn_upright(pixels, _orientation(frame))


def _orientation(frame: VideoFrame) -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    turn = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]
    signs = np.where(np.abs(turn) > np.abs(turn).max() / 2, np.sign(turn), 0)
    return _ORIENTATIONS.get(tuple(signs.tolist()), 1)
