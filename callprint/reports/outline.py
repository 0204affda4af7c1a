"""The parts of a report, from which both its page and its text in a terminal are made."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup


class Text(NamedTuple):
    """A paragraph. Its `style` is `summary`, `warning`, `aside` or none."""

    words: str
    style: str = ""


class Notes(NamedTuple):
    """A list of short paragraphs."""

    items: Sequence[str]


class Table(NamedTuple):
    """A table of text, in which each row's first cell is its name."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    # The name of a row that stands out.
    chosen: str | None = None
    # Whether it names lines. Only the terminal shows such a table, as a page is handed on.
    is_private: bool = False


class Chart(NamedTuple):
    """A picture, which only the page shows. `draw` gives None if there is nothing to draw."""

    title: str
    draw: Callable[[], Markup | None]
    caption: str


class Section(NamedTuple):
    """A heading and its parts, in order. The first section of a report needs no heading."""

    heading: str
    parts: Sequence[Text | Notes | Table]
    charts: Sequence[Chart] = ()
