"""Questions about images that are named by id: the VQA v2 and A-OKVQA layouts."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import Field

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Question, Sample, SourceImage
from m4forge.schemas.settings import Location, RecipePath, is_url
from m4forge.sources.base import SOURCES, Reading, Source, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import ImageUrl, files_under
from m4forge.sources.io.json_file import load_json_file
from m4forge.sources.tables.questions import Asked, question_id
from m4forge.sources.tables.tabular import cell_id, cell_text

_ID_DIGITS = 12
_AFTER_A_PREFIX = re.compile(r".*_([0-9]{12})")
_ANSWER_KEYS = ("correct_choice_idx", "multiple_choice_answer", "answers", "direct_answers")

_Entry = dict[str, Any]


@SOURCES.register("vqa")
class Vqa(Source):
    """Open questions in the layout of VQA v2 or of A-OKVQA."""

    questions: Location
    """VQA's questions file or A-OKVQA's one file, or a zip that holds it: a path or a URL."""
    member: str | None = None
    """Which file of the `questions` zip to read, if it holds several."""
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    """The checksum that the `questions` file must have."""
    annotations: Location | None = None
    """VQA's file of answers, or a zip that holds it."""
    annotations_member: str | None = None
    """Which file of the `annotations` zip to read."""
    images: RecipePath | tuple[RecipePath, ...] = ()
    """One or several folders, searched with all below them. Default: that of `questions`."""
    image_url: ImageUrl | None = None
    """Where to get images that are not on disk. {file_name} is the id in 12 digits, and .jpg."""

    def missing(self) -> list[str]:
        folders = () if self.image_url else self._folders
        absent = [line for folder in folders for line in missing_paths(images=folder)]
        return missing_paths(questions=self.questions, annotations=self.annotations) + absent

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        name, content = load_json_file(
            self.questions, self.member, self.sha256, reading.workspace, "member", self.encoding
        )
        entries = _entries(name, content, "questions")
        if not _any_has(entries, "question") or not _any_has(entries, "image_id"):
            raise InputError(
                f"{name} has no entries with a `question` and an `image_id`. Name VQA's questions "
                "file or A-OKVQA's file; for other layouts, use `kind: table`."
            )
        if not self.annotations and not _any_has(entries, *_ANSWER_KEYS):
            raise InputError(
                f"{name} has no answers. Set `annotations` to the file that has them; "
                "test splits are published without."
            )
        annotations: dict[str | None, _Entry] = {}
        yield from self._read_annotations(annotations, reading)
        files, unasked = self._files_by_id(), set(annotations)
        for number, entry in enumerate(entries, 1):
            try:
                if not isinstance(entry, dict):
                    raise Unusable("malformed question", "not a JSON object")
                id = cell_id(entry.get("question_id"))
                unasked.discard(id)
                if self.annotations and id not in annotations:
                    raise Unusable("question without an annotation", f"question_id {id}")
                question = _question(annotations.get(id, {}) | entry)
                image = self._image(cell_id(entry.get("image_id")), files)
            except Unusable as problem:
                yield problem.drop(f"{name}, entry {number}")
                continue
            id = id or question_id(question, [image])
            yield self.sample(reading, id=id, images=(image,), question=question, group=image.name)
        for id in sorted(map(str, unasked)):
            yield Drop("annotation without a question", f"question_id {id}")

    @property
    def _folders(self) -> tuple[Path, ...]:
        return (self.images,) if isinstance(self.images, Path) else self.images

    def _read_annotations(
        self, annotations: dict[str | None, _Entry], reading: Reading
    ) -> Iterator[Drop]:
        if self.annotations is None:
            return
        sha256 = self.sha256 if self.annotations == self.questions else None
        name, content = load_json_file(
            self.annotations,
            self.annotations_member,
            sha256,
            reading.workspace,
            "annotations_member",
            self.encoding,
        )
        entries = _entries(name, content, "annotations")
        if not _any_has(entries, *_ANSWER_KEYS):
            raise InputError(f"{name} has no answers. Name VQA's annotations file.")
        for number, entry in enumerate(entries, 1):
            id = cell_id(entry.get("question_id")) if isinstance(entry, dict) else None
            if id is None:
                yield Drop("malformed annotation", f"{name}, entry {number} (no question_id)")
            elif annotations.setdefault(id, entry) is not entry:
                yield Drop("listed twice", f"{name}, entry {number}")

    def _files_by_id(self) -> dict[str, Path]:
        folders = self._folders
        if not folders and not is_url(self.questions):
            folders = (Path(self.questions).parent,)
        if not folders and not self.image_url:
            raise InputError(
                f"{self.questions} does not say where its images are. "
                "Set `images` to a folder, or `image_url` to a URL with {file_name}."
            )
        files = [one / name for one in folders if one.exists() for name in files_under(one)]
        # COCO's photographs are JPEG files, and its masks PNG files of the same names.
        files.sort(key=lambda file: file.suffix.lower() != ".jpg")
        return {_image_key(file.stem): file for file in reversed(files)}

    def _image(self, id: str | None, files: Mapping[str, Path]) -> SourceImage:
        if id is None:
            raise Unusable("malformed question", "no image_id")
        key = _image_key(id)
        if file := files.get(key):
            return SourceImage(location=str(file), name=file.name)
        name = f"{key}.jpg"
        if self.image_url is None:
            raise Unusable("missing image", name)
        url = self.image_url.replace("{file_name}", quote(name, safe=""))
        return SourceImage(location=url, name=name)


def _entries(name: str, content: Any, key: str) -> list[Any]:
    entries = content.get(key) if isinstance(content, dict) else content
    if not isinstance(entries, list):
        raise InputError(
            f"{name} should be a list, or an object with the list `{key}`. Check that `{key}` "
            "names the right file; for other layouts, use `kind: table`."
        )
    return entries


def _any_has(entries: list[Any], *keys: str) -> bool:
    objects = (entry for entry in entries if isinstance(entry, dict))
    return any(entry.get(key) is not None for entry in objects for key in keys)


def _question(entry: _Entry) -> Question:
    given = entry.get("answers") or entry.get("direct_answers")
    position = entry.get("correct_choice_idx")
    if position is not None and not entry.get("choices"):
        raise Unusable("answer is not an option", "no choices")
    answers = (position, entry.get("multiple_choice_answer"), given)
    return Asked.read(
        entry.get("question"),
        next((answer for answer in answers if cell_text(answer)), None),
        accepted=given,
        options=() if position is None else [entry["choices"]],
        kind=entry.get("question_type"),
    ).question("text" if position is None else "from0")


def _image_key(stem: str) -> str:
    """The same for 42, 000000000042 and COCO_val2014_000000000042."""
    if match := _AFTER_A_PREFIX.fullmatch(stem):
        return match[1]
    return stem.zfill(_ID_DIGITS) if stem.isdecimal() else stem
