import io

import numpy as np
import pytest
from PIL import Image

from m4forge.imaging.encoding import encode_alike
from tests.building import photo


@pytest.mark.parametrize("image_format", ["jpeg", "png"])
def test_padding_equalises_lengths_and_leaves_pixels_alone(image_format):
    noise = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
    images = [np.zeros((400, 400, 3), np.uint8), noise, photo(1)]

    files = encode_alike(images, image_format)

    assert len({len(file) for file in files}) == 1
    for array, file in zip(images, files, strict=True):
        Image.open(io.BytesIO(file)).verify()
        [alone] = encode_alike([array], image_format)
        assert Image.open(io.BytesIO(file)).tobytes() == Image.open(io.BytesIO(alone)).tobytes()
