import io

import numpy as np
import pytest
from PIL import Image

from m4forge.imaging.pixels import UnreadableImage, decode
from m4forge.imaging.png import pad_png, write_png


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (33, 1), (48, 64)])
def test_pillow_gets_the_pixels_back(shape):
    pixels = noise(*shape)[:, ::-1]
    for file in (write_png(pixels), pad_png(write_png(pixels), 40)):
        Image.open(io.BytesIO(file)).verify()
        assert np.array_equal(np.asarray(Image.open(io.BytesIO(file))), pixels)


def test_a_damaged_file_is_unreadable():
    file = write_png(noise(32, 32))
    for damaged in (file[:45], file[:900], file[:900] + bytes(50) + file[950:]):
        with pytest.raises(UnreadableImage):
            decode(damaged)
