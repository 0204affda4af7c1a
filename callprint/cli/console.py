"""Commands for analysts."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from textwrap import fill

import click
from pydantic_core import to_json

from callprint.cases import explaining, sentences
from callprint.cli.options import command, or_local_servers, report_format
from callprint.cli.terminal import print_table, printable, say, start_service_log
from callprint.settings import Settings
from cypher.cases.casebook import Casebook
from cypher.connection import Connection
from cypher.store.state import Store
from detector.cases.alerts import Alert
from detector.cases.verdicts import Verdict
from ingest.parsing.numbers import typed_number

_MOST_CONTACTS = 15


@command("console", "region", "log_format", "kafka", "neo4j")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Short for --console-port."
)
def console(settings: Settings, port: int | None) -> None:
    """Serve the analysts' web console from the store.

    It prints its address, with a token to log in unless users or a proxy are set.
    """
    # Other commands should not pay for loading the web framework.
    from callprint.console.serving import serve

    start_service_log(settings.service.log_format)
    if port is not None:
        settings = replace(
            settings, console=settings.console.model_copy(update={"console_port": port})
        )
    with suppress(KeyboardInterrupt):
        serve(or_local_servers(settings), lambda url: print(f"The console is at {url}", flush=True))


@click.command("console-user")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("name")
def console_user(file: Path, name: str) -> None:
    """Add the user NAME to FILE, or change their password. It asks for the password.

    Give FILE to `callprint console --console-users`. To remove a user, delete their line.
    """
    from callprint.console.users import set_user

    set_user(
        file, name, click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    )
    say(f"Saved. A running console reads {file} when it is next started.")


@command("region", "neo4j")
@click.argument("number")
@report_format
def explain(settings: Settings, number: str, form: str) -> None:
    """Say why NUMBER's line alerted, or why it did not."""
    with Connection(or_local_servers(settings).neo4j) as connection:
        found = explaining.explain(Store(connection), typed_number(number, settings.reading.region))
        verdicts = [Casebook(connection).history(alert.id)[1] for alert in found.cases]
    if form == "json":
        print(to_json(found, indent=2).decode())
        return
    if found.why_not:
        _paragraph(f"{found.number} has no case as a new line. {found.why_not}")
    for alert, judged in zip(found.cases, verdicts, strict=True):
        _print_case(alert, judged)


def _print_case(alert: Alert, verdicts: list[Verdict]) -> None:
    print()
    _paragraph(f"{alert.new_number}: {sentences.sentence(alert)}")
    for line in (*sentences.cautions(alert), sentences.runner_up(alert)):
        _paragraph(line)
    facts = [
        ("Tier", f"{alert.tier}, raised on {sentences.day(alert.raised)}"),
        ("New line", f"{alert.new_number}, connected on {sentences.day(alert.new_connected)}"),
        ("Old line", f"{alert.old_number}, cut for {alert.old_reason or 'no stated reason'}"),
        (
            "Test",
            f"p {alert.p_value:.2g} and q {alert.q_value:.2g}, of {alert.family_size:,} tests",
        ),
        *((k.field.title(), f"{k.verdict}: {k.new!r}, was {k.old!r}") for k in alert.likeness),
        *(
            (
                "Verdict",
                f"{sentences.JUDGEMENTS[v.verdict]}, by {v.analyst} on {sentences.day(v.time)}",
            )
            for v in verdicts
        ),
    ]
    print_table(facts, title=f"Case {alert.id}")
    contacts = [
        (s.contact, f"{s.share:.0%}", len(s.old_days), len(s.new_days), s.old_contact or "")
        for s in alert.evidence[:_MOST_CONTACTS]
    ]
    if contacts:
        headers = ("contact", ">share", ">days with old", ">days with new", "changed number from")
        title = f"Shared contacts ({len(contacts)} of {len(alert.evidence)})"
        print_table(contacts, headers, title)


def _paragraph(words: str) -> None:
    print(fill(printable(words), 100))


COMMANDS = (console, console_user, explain)
