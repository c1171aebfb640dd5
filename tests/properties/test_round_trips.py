"""An export, read back as anyone's benchmark, has the same questions, keys and pixels."""

from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from m4forge.audit.targets import Reading, read_benchmark
from m4forge.exports.exporting import export
from m4forge.imaging.pixels import load_pixels
from m4forge.rules.options import order_fault
from tests.exports.releases import AWKWARD_OPTIONS, shared_colours, with_items
from tests.exports.test_formats import plain_tables
from tests.properties.support import scratch, tried
from tests.sources.support import pulled

ODD = (*AWKWARD_OPTIONS, "A", "B.", "(C) cup", "1", "2", "nan", "true", "[1, 2]", "a, b", "a; b")
texts = st.text("abA1 ,.:;|\"'\\\n\t()[{é猫", min_size=1, max_size=8).map(str.strip).filter(bool)


@st.composite
def wordings(draw):
    options = draw(st.lists(st.sampled_from(ODD) | texts, min_size=2, max_size=5, unique=True))
    answer = draw(st.sampled_from(options))
    question = f"Which is {draw(texts)}?"
    return {"question": question, "options": options, "candidates": options, "answer": answer}


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A release of one item of two images, and those images' pixels."""
    release = shared_colours(tmp_path_factory)
    row = next(r for r in release.rows if len(r.item.images) == 2 and r.item.split == "test")
    release = replace(release, rows=[row])
    folder = tmp_path_factory.mktemp("pair") / "files"
    export(release, "files", folder)
    shown = [load_pixels(folder / "images" / name).tobytes() for name in row.names["neutral"]]
    return release, shown


def by_the_audit(folder):
    benchmark = read_benchmark(str(folder), Reading(), folder.parent / "scratch")
    [[question]] = benchmark.tasks.values()
    files = [image.file for image in question.images]
    return question.text, question.options, question.options[question.key], files


def as_a_source(folder):
    [sample] = pulled("benchmark", folder.parent, path=folder.name).samples
    question, files = sample.question, [image.location for image in sample.images]
    return question.text, question.options, question.answer, files


@pytest.mark.parametrize("format", ["files", "mmiu", "muirbench", "vlmevalkit", "subtlebench"])
@tried(12)
@given(wording=wordings())
def test_an_export_reads_back(pair, format, wording):
    release, shown = pair
    # These two move the options, and count the items that they leave out for it.
    assume(format not in ("vlmevalkit", "subtlebench") or not order_fault(wording["options"]))
    with scratch() as folder:
        export(with_items(release, wording), format, folder / "out")
        target, readers = folder / "out", [by_the_audit, as_a_source]
        if format == "vlmevalkit":  # The folder also holds rotations, and it is no source's layout.
            [target], readers = plain_tables(target), [by_the_audit]
        for read in readers:
            text, options, answer, files = read(target)
            assert text.endswith(wording["question"]), read
            order = sorted if format == "subtlebench" else list  # It has no order of options.
            assert (order(options), answer) == (order(wording["options"]), wording["answer"]), read
            assert [load_pixels(file).tobytes() for file in files] == shown, read
