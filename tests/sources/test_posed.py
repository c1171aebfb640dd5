"""The readers of cameras and depth, on one scene that is written in each format."""

import json
import math

import cv2
import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from m4forge import InputError
from m4forge.imaging.depth_maps import load_depth
from m4forge.imaging.projection import project, to_camera
from tests.sources.support import on_its_side, photo, read, reasons, save

SIZE = (64, 48)
K = np.array([[60, 0, 31.5], [0, 60, 23.5], [0, 0, 1]])
MATRICES = {
    "images": "{name}.jpg",
    "direction": "camera_to_world",
    "axes": "opencv",
    "intrinsics": "K.txt",
}
RGBD = {**MATRICES, "depths": "{name}.png"}


def pose(step):
    """Camera to world, with OpenCV's axes."""
    matrix = np.eye(4)
    matrix[:3, :3] = cv2.Rodrigues(np.array([0.2 + 0.03 * step, 0.3 - 0.08 * step, 0.1]))[0]
    matrix[:3, 3] = (0.2 * step - 1, 0.5 + 0.05 * step, 0.15 * step)
    return matrix


POSES = [pose(step) for step in range(4)]


def metres(matrix):
    """To a wall at z = 3."""
    x, y = np.meshgrid(*map(np.arange, SIZE))
    rays = np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(K).T @ matrix[:3, :3].T
    return (3 - matrix[2, 3]) / rays[..., 2]


def quaternion(matrix):
    """x, y, z, w."""
    turn = cv2.Rodrigues(matrix[:3, :3].copy())[0].ravel()
    angle = np.linalg.norm(turn)
    return [*turn / angle * math.sin(angle / 2), math.cos(angle / 2)]


def line(*fields):
    return " ".join(map(str, fields)) + "\n"


def images(folder, units=None):
    for at, matrix in enumerate(POSES):
        save(folder / f"{at}.jpg", photo(at, SIZE))
        if units:
            save(folder / f"{at}.png", Image.fromarray((metres(matrix) * units).astype(np.uint16)))


def matrices(folder, written=lambda matrix: matrix, units=None):
    images(folder, units)
    np.savetxt(folder / "K.txt", K)
    for at, matrix in enumerate(POSES):
        np.savetxt(folder / f"{at}.txt", written(matrix))
    return "matrices", RGBD if units else MATRICES


def inverted_opengl(folder):
    matrices(folder, lambda matrix: np.linalg.inv(matrix * (1, -1, -1, 1))[:3])
    return "matrices", {**MATRICES, "direction": "world_to_camera", "axes": "opengl"}


def projections(folder):
    matrices(folder, lambda matrix: -2.5 * K @ np.linalg.inv(matrix)[:3])
    return "matrices", {"matrix": "projection"}


def nerf(folder, **more):
    images(folder)
    frames = [
        {"file_path": f"./{at}", "transform_matrix": (matrix * (1, -1, -1, 1)).tolist()}
        for at, matrix in enumerate(POSES)
    ]
    content = {"camera_angle_x": 2 * math.atan(32 / 60), "frames": frames, **more}
    (folder / "transforms.json").write_text(json.dumps(content))
    return "nerf", {}


def colmap(folder, camera="PINHOLE 128 96 120 120 64 48"):
    images(folder / "images")
    (model := folder / "sparse/0").mkdir(parents=True)
    (model / "cameras.txt").write_text(f"# Camera list\n1 {camera}\n")
    lines = []
    for at, matrix in enumerate(map(np.linalg.inv, POSES)):
        *xyz, w = quaternion(matrix)
        lines += [line(at, w, *xyz, *matrix[:3, 3], 1, f"{at}.jpg"), line(*[1.5, 2.5, -1] * at)]
    (model / "images.txt").write_text("".join(lines))
    return "colmap", {}


def tum(folder):
    images(folder, 5000)
    lists = {
        "rgb": [line(100 + at, f"{at}.jpg") for at in range(4)],
        "depth": [line(100.01 + at, f"{at}.png") for at in range(4)],
        "groundtruth": [line(99.99 + at, *m[:3, 3], *quaternion(m)) for at, m in enumerate(POSES)],
    }
    for name, lines in lists.items():
        (folder / f"{name}.txt").write_text("".join(["# timestamp\n", *lines]))
    return "tum", {"intrinsics": (60, 60, 31.5, 23.5)}


def read_as(folder, written, **settings):
    kind, usual = written
    return read(kind, folder, **{"root": ".", **usual, **settings})


@pytest.mark.parametrize("write", [matrices, inverted_opengl, projections, nerf, colmap, tum])
def test_every_format_gives_the_same_cameras(write, tmp_path):
    [sample], drops = read_as(tmp_path, write(tmp_path))

    assert not drops
    for camera, matrix in zip(sample.cameras, POSES, strict=True):
        lens = camera.intrinsics
        assert np.column_stack([camera.rotation, camera.position]) == pytest.approx(matrix[:3])
        assert (lens.fx, lens.fy, lens.cx, lens.cy) == pytest.approx((60, 60, 32, 24))
        assert camera.metric == (write is tum)


def test_tum_matches_by_time_and_counts_5000_to_a_metre(tmp_path):
    written = tum(tmp_path)
    with (tmp_path / "rgb.txt").open("a") as file:
        file.write("200 0.jpg\nsoon 1.jpg\n")

    [sample], drops = read_as(tmp_path, written)

    assert sample.times == (0, 1, 2, 3)
    assert load_depth(sample.depths[2]) == pytest.approx(metres(POSES[2]), abs=1e-3)
    assert reasons(drops) == ["no pose at its time", "unreadable line"]


@pytest.mark.parametrize(
    ("written", "units", "cure"),
    [
        (np.linalg.inv, 1000, "`direction: world_to_camera` and `axes: opencv`"),
        (lambda m: m * (1, -1, -1, 1), 1000, "`direction: camera_to_world` and `axes: opengl`"),
        (lambda m: m, 5000, "`depth_units: 5000`"),
    ],
)
def test_depth_shows_a_wrong_convention_and_names_the_right_one(written, units, cure, tmp_path):
    with pytest.raises(InputError, match=cure):
        read_as(tmp_path, matrices(tmp_path, written, units))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (line(*POSES[1].T.ravel()), "not a pose"),
        (line(*(POSES[1] * (-1, 1, 1, 1)).ravel()), "not a pose"),
        (line(*(POSES[1] * (2, 2, 2, 1)).ravel()), "not a pose"),
        ("1 2 3", "not a pose"),
        ("-inf " * 16, "pose unknown"),
        ("1 0 0 0\n0 one 0 0", "unreadable pose"),
    ],
    ids=["transposed", "mirrored", "scaled", "short", "lost", "words"],
)
def test_a_bad_matrix_drops_only_its_view(text, reason, tmp_path):
    written = matrices(tmp_path)
    (tmp_path / "1.txt").write_text(text)

    [sample], drops = read_as(tmp_path, written)

    assert [image.name for image in sample.images] == ["0.jpg", "2.jpg", "3.jpg"]
    assert reasons(drops) == [reason]


@pytest.mark.parametrize(
    "text",
    ["K\r\n60;0;31,5\r\n0;60;23,5\r\n0;0;1", "[[60, 0, 31.5], [0, 60, 23.5], [0, 0, 1]]"],
    ids=["spreadsheet", "printed"],
)
def test_other_spellings_of_a_matrix(text, tmp_path):
    written = matrices(tmp_path)
    (tmp_path / "K.txt").write_text(text, "utf-8-sig")

    [sample], _ = read_as(tmp_path, written)

    assert (sample.cameras[0].intrinsics.fy, sample.cameras[0].intrinsics.cx) == (60, 32)


def test_a_camera_turns_with_its_photo(tmp_path):
    written = matrices(tmp_path)
    [before], _ = read_as(tmp_path, written)
    save(tmp_path / "0.jpg", photo(0, SIZE), exif=on_its_side())
    [after], _ = read_as(tmp_path, written)

    cameras = before.cameras[0], after.cameras[0]
    [(x, y)], [turned] = (project(one.intrinsics, to_camera(one, (0, 0, 3))) for one in cameras)

    assert turned == pytest.approx((48 - y, x))


def test_views_are_thinned_and_cut_into_samples_of_one_group(tmp_path):
    written = matrices(tmp_path)
    save(tmp_path / "4.jpg", photo(4, SIZE))
    np.savetxt(tmp_path / "4.txt", pose(0.01))

    samples, drops = read_as(tmp_path, written, views=2)

    assert [[one.name[0] for one in sample.images] for sample in samples] == [[*"01"], [*"23"]]
    assert samples[0].group == samples[1].group
    assert reasons(drops) == ["nearly the same view as another"]


def test_rgbd_keeps_the_views_with_real_depth(tmp_path):
    images(tmp_path, 1000)
    save(tmp_path / "1.png", photo(size=SIZE))
    save(tmp_path / "2.png", Image.fromarray(np.ones((48, 20), np.uint16)))

    [sample], drops = read("rgbd", tmp_path, root=".", depths="{name}.png")

    assert load_depth(sample.depths[1]) == pytest.approx(metres(POSES[3]), abs=2e-3)
    assert reasons(drops) == ["depth map of another shape than its image", "unreadable depth map"]


def test_fisheye_views_are_dropped(tmp_path):
    samples, drops = read_as(tmp_path, nerf(tmp_path, camera_model="OPENCV_FISHEYE"))

    assert (samples, reasons(drops)) == (
        [],
        ["scene without views", *["unsupported camera model"] * 4],
    )


@pytest.mark.parametrize(("write", "file"), [(colmap, "sparse/0/images.txt"), (tum, "rgb.txt")])
def test_an_empty_list_of_images_is_reported(write, file, tmp_path):
    written = write(tmp_path)
    (tmp_path / file).write_text("")

    assert reasons(read_as(tmp_path, written)[1]) == ["scene without views"]


@pytest.mark.parametrize(
    ("write", "settings", "message"),
    [
        (lambda folder: colmap(folder, "PINHOLE 64 48 60"), {}, r"cameras\.txt, line 2"),
        (lambda folder: ("colmap", {}), {}, "model_converter"),
        (colmap, {"images": "photos"}, "no folder 'photos'"),
        (lambda folder: nerf(folder, frames=None), {}, "no list of `frames`"),
        (matrices, {"images": "{name}.color.png"}, r"files such as 0\.jpg"),
        (matrices, {"intrinsics": "lens.txt"}, "missing intrinsics"),
    ],
)
def test_errors_name_the_cause(write, settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_as(tmp_path, write(tmp_path), **settings)


def test_a_pose_file_needs_its_convention_stated(tmp_path):
    with pytest.raises(ValidationError, match="does not say how it is meant"):
        read("matrices", tmp_path, root=".")
