"""The command that shows the service's state."""

import json
from dataclasses import asdict

from callprint.cli.options import command, or_local_servers, report_format
from callprint.cli.terminal import print_table, say
from callprint.service import status as state
from callprint.settings import Settings


@command("kafka", "neo4j")
@report_format
def status(settings: Settings, form: str) -> None:
    """Show lag, the last closed day, counts, and the detector's health."""
    found = state.read_status(or_local_servers(settings))
    if form == "json":
        print(json.dumps(asdict(found), default=str, indent=2))
    else:
        for title, rows in state.sections(found):
            print_table(rows, title=title)
        for problem in found.problems:
            say(f"warning: {problem}", "yellow")
