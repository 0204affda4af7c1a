"""Pages that need nothing but themselves: no script, no style attribute, no request."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


def percent(share: float) -> str:
    """Write a share in whole per cents, or with a decimal if it is near 0% or 100%."""
    decimals = 1 if 0 < share < 0.0995 or 0.995 <= share < 1 else 0
    return f"{100 * share:.{decimals}f}".removesuffix(".0") + "%"


@cache
def stylesheet() -> str:
    """Read the CSS that the reports share."""
    return (files(__package__) / "templates" / "report.css").read_text("utf-8")


@cache
def environment() -> Environment:
    """Load the reports' templates, which escape every value and refuse undefined ones."""
    made = Environment(
        loader=PackageLoader("callprint.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update(percent=percent, thousands="{:,}".format)
    return made


def render(template: str, **values: object) -> str:
    """Render a template that extends `page.html`, with the style sheet inside the page."""
    digest = b64encode(sha256(stylesheet().encode()).digest()).decode()
    page = environment().get_template(template)
    return page.render(stylesheet=Markup(stylesheet()), stylesheet_digest=digest, **values)
