"""The command that lists dead letters, and replays them."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from typing import get_args

import click

from callprint.cli.options import command, or_local_servers, report_format
from callprint.cli.terminal import print_table, say
from callprint.service import privacy_log
from callprint.settings import Settings
from callprint_ingest.kafka import Cluster, Producer
from callprint_ingest.parsing.batches import Cause
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.stream.dead_letters import Letter, replay_waiting, text_of, waiting

_SHOWN_BYTES = 120


class _Tally:
    """Counts dead letters by cause, and keeps the first few of each as examples.

    It is given each letter with whether it was replayed. Those that were are only counted.
    """

    def __init__(self, outcomes: Iterable[tuple[Letter, bool]], examples: int) -> None:
        self.replayed = 0
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, list[Letter]] = {}
        for letter, sent in outcomes:
            if sent:
                self.replayed += 1
                continue
            self.counts[letter.cause] += 1
            if self.counts[letter.cause] <= examples:
                self.examples.setdefault(letter.cause, []).append(letter)


@command("reading", "registry", "lateness", "kafka", name="dead-letters")
@click.option(
    "--cause",
    type=click.Choice([*get_args(Cause), "unknown"]),
    metavar="CAUSE",
    help="Take only this cause, and show its records.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help="Records to show of each cause.  [1, or 20 with --cause]",
)
@click.option("--replay", is_flag=True, help="Send back those that these settings can read.")
@report_format
def dead_letters(
    settings: Settings, cause: str | None, limit: int | None, replay: bool, form: str
) -> None:
    """List the records that the service refused, by cause, or replay them after a fix.

    Before --replay, restart the service with the corrected settings: it gets the same bytes again.
    Records that name an erased number are left out.
    """
    kafka, examples = or_local_servers(settings).kafka, limit or (20 if cause else 1)
    with Cluster(kafka) as cluster:
        erased = privacy_log.erasures(cluster)

        def is_erased(letter: Letter) -> bool:
            text = text_of(letter.key, letter.value)
            return erased.names_erased(text, letter.copy.timestamp / 1000)

        if replay:
            # Fails at once if there is nowhere to send them.
            cluster.input_partitions()
            decoder = Decoder(settings.reading, settings.registry)
            lateness = settings.service.lateness_seconds
            with Producer(kafka) as producer:
                outcomes = replay_waiting(cluster, producer, decoder, lateness, cause, is_erased)
                tally = _Tally(outcomes, examples)
        else:
            letters = waiting(cluster, cause, is_erased)
            tally = _Tally(((letter, False) for letter in letters), examples)
    if form == "json":
        print(json.dumps(_document(tally), indent=2))
    elif tally.counts:
        print_table(_rows(tally), ("cause", ">count", "from", "fault", "record"))
    left = tally.counts.total()
    say(
        f"Replayed: {tally.replayed:,}. Still bad: {left:,}."
        if replay
        else f"Dead letters: {left:,}."
    )


def _document(tally: _Tally) -> dict[str, object]:
    causes = [
        {"cause": cause, "count": count, "records": list(map(_entry, tally.examples[cause]))}
        for cause, count in tally.counts.most_common()
    ]
    return {"replayed": tally.replayed, "waiting": tally.counts.total(), "causes": causes}


def _entry(letter: Letter) -> dict[str, object]:
    return {
        "topic": letter.topic,
        **letter.origin._asdict(),
        "detail": letter.detail,
        "text": _shown(letter),
        "size": letter.size,
        "base64": b64encode(letter.value).decode(),
    }


def _rows(tally: _Tally) -> Iterable[list[object]]:
    for cause, count in tally.counts.most_common():
        for at, letter in enumerate(tally.examples[cause]):
            where = f"{letter.topic}/{letter.origin.partition}@{letter.origin.offset}"
            heading = ("", "") if at else (_escaped(cause), f"{count:,}")
            yield [*heading, _escaped(where), _escaped(letter.detail), _shown(letter)]


def _shown(letter: Letter) -> str:
    text = _escaped(letter.value[:_SHOWN_BYTES].decode(errors="backslashreplace"))
    return text if letter.size <= _SHOWN_BYTES else f"{text}… ({letter.size:,} bytes)"


def _escaped(text: str) -> str:
    """Spell out unprintable characters, since one of them is often the fault itself."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
