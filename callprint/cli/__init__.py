"""The command line. Results go to stdout; progress, logs and errors go to stderr."""

import gc
import io
import os
import signal
import sys
from importlib import import_module

import click

from callprint_detector.errors import CallprintError, InputError

# The commands, grouped by job. Each has its module, which is loaded only to run it, and its line in
# the help.
JOBS = {
    "Try it": {
        "demo": ("demo", "Stream a simulated operator through real Kafka and Neo4j."),
        "simulate": ("simulate", "Make up an operator, with planted fraud."),
    },
    "Work on files, with no server": {
        "check": ("check", "Show how files are read, and whether they can raise alerts."),
        "scan": ("scan", "Run the detector on files, with no server."),
        "rotations": ("rotations", "List the customers who only changed number."),
        "backtest": ("backtest", "Measure recall and false alerts on your own calls."),
    },
    "Run the service": {
        "stack": ("stack", "Real Kafka and Neo4j on this computer, with no Docker."),
        "load": ("load", "Put months of history straight into the graph."),
        "send": ("send", "Publish files to Kafka."),
        "run": ("run", "Run the service: Kafka to Neo4j to alerts."),
        "status": ("status", "Show lag, the last closed day, counts and health."),
        "settings": ("run", "List the settings that days were closed with."),
        "dead-letters": ("dead_letters", "List the records that were refused, or replay them."),
        "backup": ("backups", "Write the whole store to a file, while the service runs."),
        "restore": ("backups", "Make the store from a backup."),
    },
    "Work on cases": {
        "alerts": ("alerts", "Print the published alerts, without repeats."),
        "screen": ("screen", "Ask whether an applicant is an unsettled defaulter."),
        "explain": ("explain", "Say why a line has a case, or why it has none."),
        "similar": ("explain", "List the lines that a line calls most like."),
        "console": ("console", "Serve the analysts' web console."),
        "console-user": ("console", "Add, change or remove a user of the console."),
    },
    "Look after personal data": {
        "export": ("privacy", "Print all that the store has on a number."),
        "forget": ("privacy", "Erase a number for good."),
        "hold": ("privacy", "Keep a case in dispute from being deleted."),
        "expire": ("privacy", "Delete what is past its retention."),
    },
    "Research": {
        "exposure": ("exposure", "Audit what a published count gives away."),
        "reproduce": ("reproduce", "Run a paper's experiments again."),
    },
}
COMMANDS = {name: entry for commands in JOBS.values() for name, entry in commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return super().get_command(ctx, name)
        module = import_module(f"{__name__}.{COMMANDS[name][0]}")
        found: click.Command = getattr(module, name.replace("-", "_"))
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(n.ljust(width), words) for n, (_, words) in commands.items()])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="callprint")
def callprint() -> None:
    """Find people who were cut off and came back under another name, by whom they call.

    Try `callprint demo`. Settings come from flags, then CALLPRINT_* variables, then
    callprint.toml.
    """


def collect_rarely() -> None:
    """Run the garbage collector seldom, or it would search millions of records again and again."""
    gc.set_threshold(200_000)


def main() -> None:
    """Run a command. Exits 2 if the input or the settings are at fault, and 1 on other failures."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Records hold any character, and a terminal or a Windows pipe may not.
        sys.stdout.reconfigure(errors="backslashreplace")
    collect_rarely()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        callprint(prog_name="callprint")
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it flushed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (CallprintError, OSError) as error:
        from callprint.cli.terminal import complain

        complain(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        # Or Python would search every object several times more as it ends.
        gc.freeze()
