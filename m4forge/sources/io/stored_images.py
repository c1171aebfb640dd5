"""Keeps the images that a reader makes, such as video frames, in the workspace."""

import io

from PIL import Image

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.sample import SourceImage
from m4forge.store.images import ImageStore


def store_image(pixels: Pixels, name: str, store: ImageStore) -> SourceImage:
    """As a JPEG that loses less than the camera's own compression did."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=96, subsampling="4:4:4")
    location = store.path(store.put(file.getvalue(), "jpg")).absolute()
    return SourceImage(location=str(location), name=name, size=size_of(pixels))
