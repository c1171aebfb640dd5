import io

import numpy as np
import pytest
from PIL import Image

from m4forge.imaging.pixels import UnreadableImage, decode
from tests.sources.support import encoded, photo

RED, WHITE = (255, 0, 0), (255, 255, 255)


def flat(mode, colour):
    return Image.new(mode, (8, 6), colour)


def palette_image():
    image = flat("P", 1)
    image.putpalette([0, 0, 255, *RED])
    return image


def animation(format):
    frames = {"save_all": True, "append_images": [flat("RGB", "blue")]}
    return encoded(flat("RGB", RED), format, **frames)


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        pytest.param(encoded(flat("CMYK", (0, 255, 255, 0)), "JPEG"), RED, id="cmyk"),
        pytest.param(encoded(palette_image()), RED, id="palette"),
        pytest.param(encoded(palette_image(), transparency=1), WHITE, id="clear palette entry"),
        pytest.param(encoded(flat("RGBA", (0, 0, 0, 0))), WHITE, id="clear"),
        pytest.param(encoded(flat("RGBA", (*RED, 128))), (255, 127, 127), id="half clear"),
        pytest.param(encoded(flat("LA", (0, 0))), WHITE, id="clear grey"),
        pytest.param(encoded(flat("1", 1)), WHITE, id="one bit"),
        pytest.param(encoded(flat("F", 0.5), "TIFF"), (128, 128, 128), id="float"),
        pytest.param(encoded(flat("RGB", RED), icc_profile=b"junk"), RED, id="broken profile"),
        pytest.param(animation("GIF"), RED, id="animated gif"),
        pytest.param(animation("WEBP"), RED, id="animated webp"),
        pytest.param(animation("PNG"), RED, id="animated png"),
    ],
)
def test_any_mode_becomes_rgb(data, colour):
    pixels = decode(data).pixels
    assert (pixels.shape, pixels.dtype) == ((6, 8, 3), np.uint8)
    assert np.abs(pixels.astype(int) - colour).max() <= 4


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_grey_is_scaled_rather_than_clipped(format, bits):
    values = np.array([[0, 2**bits // 4, 2**bits - 1]], np.uint16)
    pixels = decode(encoded(Image.fromarray(values), format)).pixels
    assert pixels[0, :, 0].tolist() == [0, 64, 255]


@pytest.mark.parametrize(
    "data",
    [b"", b"<html>", encoded(photo(), "JPEG")[:900], encoded(photo(), "EPS")],
    ids=["empty", "web page", "cut short", "postscript"],
)
def test_other_files_are_unreadable(data):
    with pytest.raises(UnreadableImage):
        decode(data)


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_has_the_pixels_that_pillow_reads(subsampling, progressive):
    data = encoded(photo(size=(53, 37)), "JPEG", subsampling=subsampling, progressive=progressive)
    assert np.array_equal(decode(data).pixels, Image.open(io.BytesIO(data)))


def test_a_jpeg_that_is_cut_short_is_not_filled_with_grey():
    data = encoded(photo(size=(200, 200)), "JPEG")
    with pytest.raises(UnreadableImage, match="truncated"):
        decode(data[: len(data) // 2])
