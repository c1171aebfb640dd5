"""What the audit has seen of images, kept so that it opens none twice."""

from collections.abc import Mapping

from m4forge.audit.image_features import Looks
from m4forge.pipeline.fingerprints import Fingerprints
from m4forge.store.cache import Cache, Entry


class KnownLooks:
    """By `looks_key`. A cache on disk suits only files that are named by their hashes."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._prints = cache, Fingerprints("looks")
        self._held: dict[str, Looks] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._held or self._cache.has(self._prints.of_text(key))

    def get(self, key: str) -> Looks | None:
        entry = self._cache.get(self._prints.of_text(key))
        return entry.value if entry else self._held.get(key)

    def add(self, looks: Mapping[str, Looks]) -> None:
        # An image that could not be read may be restored.
        kept = {key for key, one in looks.items() if all(one.images)}
        self._cache.put(Entry(self._prints.of_text(key), looks[key]) for key in kept)
        self._held |= {key: one for key, one in looks.items() if key not in kept}
