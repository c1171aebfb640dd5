"""Fills the templates so that text from data stays text."""

import base64
import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from m4forge.audit.page import wording
from m4forge.audit.page.glossary import explained
from m4forge.audit.page.links import browsing_link
from m4forge.schemas.record import IMAGE_MARK

# Control characters, overrides that reverse the text after them, and what UTF-8 cannot encode.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")


def render(**values: object) -> str:
    return sealed_page([__package__], "", {"explained": explained}, script="", **values)


def sealed_page(
    packages: Sequence[str],
    more_style: str,
    filters: Mapping[str, Callable[..., object]],
    script: str,
    **values: object,
) -> str:
    """The first `page.html.jinja`, in the audit's style. It loads nothing, and runs `script`."""
    templates = Environment(
        loader=ChoiceLoader(list(map(PackageLoader, packages))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(IMAGE_MARK=IMAGE_MARK, browsing_link=browsing_link)
    templates.filters.update(
        along=_along,
        breakable=_breakable,
        clipped=wording.clipped,
        counted=wording.counted,
        letter=wording.letter,
        number=wording.number,
        p_value=wording.p_value,
        percent=wording.percent,
        **filters,
    )
    style = (files(__package__) / "templates" / "page.css").read_text(encoding="utf-8") + more_style
    page = templates.get_template("page.html.jinja").render(
        style=Markup(style), script=Markup(script), policy=Markup(_policy(style, script)), **values
    )
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", page)


def _policy(style: str, script: str) -> str:
    """Allows embedded pictures and just these two, so `style` attributes have no effect."""

    def only(code: str) -> str:
        hashed = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        return f"'sha256-{hashed}'" if code else "'none'"

    return (
        f"default-src 'none'; img-src data:; style-src {only(style)}; script-src {only(script)}; "
        "base-uri 'none'; form-action 'none'"
    )


def _breakable(name: str) -> Markup:
    """Lets a long name wrap between its parts, sooner than within one."""
    return Markup("<wbr>").join(re.split(r"(?<=[_/])", name))


def _along(part: float, whole: float = 1) -> str:
    """An SVG length in percent, which lets a chart stretch without distorting its marks."""
    share = part / whole if whole else 0
    return f"{100 * min(1, max(0, share)):.1f}%"
