"""An alert as a notebook shows it."""

from importlib.resources import files

from markupsafe import Markup

from callprint.cases import sentences
from callprint.console.figures import pictures
from callprint.reports.pages import environment, stylesheet
from callprint_detector.cases.alerts import Alert


def drawn(alert: Alert) -> str:
    """Draw an alert's sentence, circles and evidence as HTML.

    It is wrapped in a frame, so that its styles and the notebook's stay apart.
    """
    console = (files("callprint.console") / "static" / "console.css").read_text("utf-8")
    page = environment().get_template("alert.html")
    inner = page.render(
        alert=alert,
        sentences=sentences,
        circles=pictures.circles(alert) if alert.evidence else None,
        stylesheet=Markup(stylesheet() + console),
    )
    frame = '<iframe sandbox title="A case" width="100%" height="640" frameborder="0" srcdoc="{}">'
    return str(Markup(f"{frame}</iframe>").format(inner))
