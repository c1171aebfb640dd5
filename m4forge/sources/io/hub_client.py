"""What the hub reader needs of the Hugging Face libraries, with their errors put in our terms."""

import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from m4forge.errors import InputError, PullError, suggest
from m4forge.schemas.settings import is_url
from m4forge.sources.io.download import WORTH_RETRYING
from m4forge.sources.io.text import UTF8, wrong_encoding
from m4forge.sources.tables.tabular import Row

# The libraries read these when they are imported, which is why that happens inside functions.
_QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
}

_DOWNLOADS_AT_ONCE = 8

_LOG_IN = "Check the name; for a private or gated dataset, ask for access and set HF_TOKEN."


def resolve_commit(dataset: str, revision: str) -> str:
    with _calling_libraries(dataset):
        from huggingface_hub import HfApi

        return str(HfApi().dataset_info(dataset, revision=revision, timeout=60).sha)


def list_files(dataset: str, commit: str) -> list[str]:
    with _calling_libraries(dataset):
        from huggingface_hub import HfApi

        return list(HfApi().list_repo_files(dataset, repo_type="dataset", revision=commit))


def download_files(dataset: str, commit: str, paths: Collection[str], folder: Path) -> None:
    """Each file gets the same path under `folder` as it has in the repository."""
    with _calling_libraries(dataset), ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as threads:
        from huggingface_hub import hf_hub_download

        def download(path: str) -> None:
            hf_hub_download(dataset, path, repo_type="dataset", revision=commit, local_dir=folder)

        list(threads.map(download, paths))


@dataclass(frozen=True)
class HubSplit:
    name: str
    columns: tuple[str, ...]
    stream: Any
    """An IterableDataset."""
    encoding: str

    @classmethod
    def open(
        cls,
        dataset: str,
        config: str | None,
        split: str | None,
        commit: str | None,
        streaming: bool,
        cache: Path,
        encoding: str,
    ) -> Self:
        name = Path(dataset).name if Path(dataset).is_absolute() else dataset
        with _calling_libraries(name, encoding):
            import datasets

            load = partial(_load_splits, dataset, config, commit, streaming, cache, encoding)
            splits = load()
            split = split or (next(iter(splits)) if len(splits) == 1 else "train")
            if split not in splits:
                raise InputError(f"{name} has no split '{split}'. {suggest(split, splits)}")
            stream = splits[split]
            if options := _csv_as_text(stream):
                stream = load(**options)[split]
            if isinstance(stream, datasets.Dataset):
                stream = stream.to_iterable_dataset()
            # A streamed CSV or JSON file does not declare its columns.
            columns = tuple(stream.features or next(iter(stream), {}))
        return cls(f"{name} ({split})", columns, stream, encoding)

    def rows(self, columns: Collection[str]) -> Iterator[Row]:
        """With images as their files' bytes, and class labels as names."""
        with _calling_libraries(self.name, self.encoding):
            features = self.stream.features or {}
            # In this order: once columns are selected, decoding can no longer be switched off.
            stream = self.stream.decode(False) if features else self.stream
            for number, row in enumerate(stream.select_columns(sorted(columns)), 1):
                yield Row(number, {key: _plain(row[key], features.get(key)) for key in row})


def _load_splits(
    dataset: str,
    config: str | None,
    commit: str | None,
    streaming: bool,
    cache: Path,
    encoding: str,
    **options: Any,
) -> dict[str, Any]:
    import datasets

    folder = Path(dataset)
    if (folder / "dataset_dict.json").is_file():
        return dict(datasets.load_from_disk(dataset))
    if (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file():
        return {"train": datasets.load_from_disk(dataset)}
    make = partial(
        datasets.load_dataset_builder, dataset, config, revision=commit, cache_dir=str(cache)
    )
    try:
        builder = make(**options)
    except ValueError as error:
        configs = datasets.get_dataset_config_names(dataset, revision=commit)
        if config is not None and config not in configs:
            message = f"{dataset} has no config '{config}'. {suggest(config, configs)}"
        elif config is None and len(configs) > 1:
            message = (
                f"{dataset} has several configs. Set `config` to one of: {', '.join(configs)}."
            )
        else:
            raise
        raise InputError(message) from error
    if builder.name in ("csv", "json") and encoding != UTF8:
        builder = make(**options, encoding=encoding)
    is_folder = builder.name == "imagefolder"
    if is_folder:
        # It has no option for how its metadata.csv is read.
        builder._read_metadata = partial(_metadata_as_text, builder._read_metadata, encoding)
    if streaming:
        splits = builder.as_streaming_dataset()
    else:
        # The key of its prepared rows does not cover that method.
        builder.download_and_prepare(download_mode="reuse_cache_if_exists" if is_folder else None)
        splits = builder.as_dataset()
    return {str(name): split for name, split in splits.items()}


def _metadata_as_text(
    read: Callable[..., Iterator[Any]], encoding: str, file: str, metadata_ext: str = ""
) -> Iterator[Any]:
    """An image folder's table, in which pandas would read None as a blank and 007 as 7."""
    import pandas as pd  # type: ignore[import-untyped]
    import pyarrow as pa
    from datasets.utils.file_utils import xopen

    if metadata_ext != ".csv":
        yield from read(file, metadata_ext=metadata_ext)
        return
    with xopen(file, "rb") as opened:
        rows = pd.read_csv(opened, dtype=str, na_filter=False, encoding=encoding)
    yield pa.table({name: pa.array([one or None for one in rows[name]], "string") for name in rows})


def _csv_as_text(stream: Any) -> dict[str, Any]:
    """Options that stop pandas from reading None as a blank and 007 as 7, if this is a CSV file."""
    import datasets

    if stream.info.builder_name != "csv":
        return {}
    features = stream.features or dict.fromkeys(next(iter(stream), {}))
    as_text = {
        name: datasets.Value("string") if isinstance(kind, datasets.Value | None) else kind
        for name, kind in features.items()
    }
    return {"features": datasets.Features(as_text), "keep_default_na": False, "na_values": [""]}


def _plain(cell: Any, feature: Any) -> Any:
    import datasets

    if isinstance(cell, list):
        return [_plain(one, getattr(feature, "feature", None)) for one in cell]
    if isinstance(feature, datasets.ClassLabel):  # Unlabelled rows hold -1.
        return feature.names[cell] if cell in range(len(feature.names)) else None
    if isinstance(feature, datasets.Image) and cell and not cell["bytes"] and cell["path"]:
        return _file_behind(cell["path"])
    return cell


def _file_behind(path: str) -> bytes | str | None:
    """Image folders and archives give paths, into the cache or to the Hub, in place of bytes."""
    from datasets.utils.file_utils import xopen

    if is_url(path) or not ("://" in path or Path(path).is_absolute()):
        return path
    try:
        with xopen(path, "rb") as file:
            return bytes(file.read())
    except FileNotFoundError:
        return None


def quiet_libraries() -> None:
    """Call it before importing them."""
    for variable, value in _QUIET.items():
        os.environ.setdefault(variable, value)


@contextmanager
def _calling_libraries(name: str, encoding: str | None = None) -> Iterator[None]:
    quiet_libraries()
    from datasets.exceptions import DatasetNotFoundError, DatasetsError
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]
    from pyarrow import ArrowException

    try:
        yield
    except errors.RevisionNotFoundError as error:
        raise InputError(f"{name} has no such revision. Check `revision`.") from error
    except errors.RepositoryNotFoundError as error:
        raise InputError(f"{name} is neither a folder nor open on the Hub. {_LOG_IN}") from error
    except DatasetNotFoundError as error:
        raise InputError(f"{error} {_LOG_IN}") from error
    except (
        httpx.HTTPError,
        DatasetsError,
        ArrowException,
        OSError,
        ValueError,
        RuntimeError,
    ) as error:
        if isinstance(error.__cause__ or error, UnicodeError):
            raise wrong_encoding(f"A table of {name}", encoding) from error
        if fault := passing_fault(error):
            raise PullError(f"Could not download {name}: {fault}") from error
        raise InputError(
            f"`datasets` cannot read {name}: {error.__cause__ or error}. "
            "Check that `datasets.load_dataset` opens it."
        ) from error


def passing_fault(error: BaseException | None) -> BaseException | None:
    """The network's part in an error, which the libraries often wrap in a FileNotFoundError."""
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    while error is not None:
        if isinstance(error, httpx.HTTPError | ConnectionError | TimeoutError):
            status = getattr(getattr(error, "response", None), "status_code", 500)
            return error if status >= 500 or status in WORTH_RETRYING else None
        error = error.__cause__ or error.__context__
    return None
