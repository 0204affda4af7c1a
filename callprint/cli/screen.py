"""The command that asks the watchlist about an applicant."""

import logging
from collections.abc import Sequence

import click

from callprint.cases import sentences
from callprint.cases.screening import Applicant, screen_files, screen_store
from callprint.cli.options import (
    command,
    intake_of,
    line_options,
    or_local_servers,
    report_format,
    require_lines,
    settings_flagged,
)
from callprint.cli.terminal import bars, print_table
from callprint.settings import Settings
from callprint_cypher.connection import Connection
from callprint_cypher.console.audit import record_command
from callprint_cypher.store.state import Store
from callprint_detector.method import Method

log = logging.getLogger(__name__)


@command("method", "reading", "start", "skip_bad", "neo4j")
@click.option("--device", metavar="IMEI", help="The applicant's handset.")
@click.option("--name", metavar="TEXT", help="Their name. Alone, it finds nobody.")
@click.option("--address", metavar="TEXT", help="Their address. Alone, it finds nobody.")
@click.option(
    "--identifier",
    multiple=True,
    metavar="KIND=VALUE",
    help="Such as email=ana@example.com. May be repeated.",
)
@line_options
@click.option(
    "--calls",
    multiple=True,
    metavar="FILES",
    help="With --lines: calls, for their handsets and a learnt chance. May be repeated.",
)
@report_format
def screen(
    settings: Settings,
    device: str | None,
    name: str | None,
    address: str | None,
    identifier: Sequence[str],
    lines: Sequence[str],
    calls: Sequence[str],
    form: str,
) -> None:
    """Ask whether an applicant is an unsettled defaulter, in the store or in --lines.

    The answer names nobody, and carries no guarantee.
    """
    kinds = dict(one.split("=", 1) for one in identifier if "=" in one)
    if len(kinds) < len(identifier):
        raise click.UsageError("write --identifier KIND=VALUE, once for each kind")
    applicant = Applicant.of(
        {"device": device, "name": name, "address": address, "identifiers": kinds}
    )
    if lines or calls:
        require_lines(settings, lines)
        with bars() as track:
            found = screen_files(intake_of(settings, calls, lines), applicant, track)
    elif Method.model_fields.keys() & settings_flagged():
        raise click.UsageError("the method's settings need --lines FILE: a store has its own")
    else:
        settings = or_local_servers(settings)
        with Connection(settings.neo4j) as connection:
            found = screen_store(Store(connection), settings.reading, applicant)
            record_command(
                connection, "screened an applicant", numbers=found.numbers, detail=found.detail
            )
        for caution in found.answer.cautions:
            log.warning("%s", caution)
    if form == "json":
        print(found.answer.model_dump_json(indent=2))
        return
    print(found.answer.summary)
    if found.answer.matches:
        print()
        rows = (
            (
                sentences.chance(one.chance),
                sentences.money(one.debt),
                one.cut,
                ", ".join(map(sentences.identifier, one.matched)),
                one.reference,
            )
            for one in found.answer.matches
        )
        print_table(rows, (">chance", ">debt", "cut", "matched", "reference"))
