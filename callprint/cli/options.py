"""What the commands share: flags made from the settings' own fields, and the files to read."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from callprint.cases.zone import show_dates_in
from callprint.cli.terminal import start_logging
from callprint.files.intake import Intake, Snapshot
from callprint.settings.sources import DEFAULT_FILE, GROUPS, TITLES, Settings, flag_of, is_secret
from callprint.stack import TRIM_DAYS, find_running, local_key
from callprint_detector.errors import InputError
from callprint_detector.method import NO_REASON
from callprint_ingest.files.sources import File, Member, expand

Command = Callable[..., None]
DATE = click.DateTime(["%Y-%m-%d"])
# The settings that most people need. A command's help also shows those that it names one by one.
_USUAL = (
    *("q", "watch_reasons", "unwatched_reasons", "ignore"),
    *("preset", "columns", "line_columns", "snapshot_columns", "identifiers", "zone", "region"),
    *("infer_lines", "on_net", "start", "kafka_servers", "neo4j_uri"),
    *("console_host", "console_port", "console_users"),
    *GROUPS["retention"].model_fields,
)


class _SnapshotPattern(str):
    """Marks a value of --snapshot. Commands get these among the values of --lines, as one list."""


class Setting(click.Option):
    """The flag for one field of a model of settings. `section` heads it in the help."""

    def __init__(self, name: str, info: FieldInfo, section: str, *, is_rare: bool = False) -> None:
        flag, default = flag_of(name), info.get_default(call_default_factory=True)
        if info.annotation is bool:
            text = f"{info.description}  [on]" if default else info.description
            super().__init__([f"{flag}/--no-{flag[2:]}", name], default=None, help=text)
        else:
            shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
            text = f"{info.description}  [{shown}]" if shown or shown == 0 else info.description
            super().__init__([flag, name], metavar=_metavar(info.annotation), help=text)
        self.section, self.is_rare = section, is_rare


class Sectioned(click.Command):
    """A command whose help lists its own options, then its settings by group.

    Rarely used settings are shown only by --help-all.
    """

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """List the command's parameters for Click, with --help-all if any setting is rare."""
        has_rare = any(isinstance(one, Setting) and one.is_rare for one in self.params)
        return [*super().get_params(ctx), _HELP_ALL] if has_rare else super().get_params(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the options into the help, section by section."""
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, Setting) and parameter.is_rare and _ALL not in ctx.meta:
                continue
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _show_all(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        ctx.meta[_ALL] = True
        click.echo(ctx.get_help())
        ctx.exit()


_ALL = "callprint.help_all"
_HELP_ALL = click.Option(
    ["--help-all"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_all,
    help="Show the rarely used settings too.",
)


def command(*wanted: str, name: str | None = None) -> Callable[[Command], click.Command]:
    """Make a function a command, with a flag for each setting or group of them named in `wanted`.

    The function gets the loaded `Settings` as its first argument.
    """
    flags = [
        Setting(field, info, TITLES[group], is_rare=field not in (*_USUAL, *wanted))
        for group, model in GROUPS.items()
        for field, info in model.model_fields.items()
        if (group in wanted or field in wanted) and not is_secret(info)
    ]

    def decorate(function: Command) -> click.Command:
        @wraps(function)
        def with_settings(config: Path | None, **arguments: Any) -> None:
            settings = Settings.load(take_given(arguments, flags), config)
            start_logging()
            show_dates_in(settings.reading.zone)
            function(settings, **arguments)

        config = click.option(
            "--config",
            type=click.Path(dir_okay=False, path_type=Path),
            help="The settings file.  [callprint.toml]",
        )
        made = click.command(name, cls=Sectioned)(config(with_settings))
        made.params += flags
        return made

    return decorate


def take_given(arguments: dict[str, Any], flags: Iterable[click.Option]) -> dict[str, Any]:
    """Remove these flags' values from a command's arguments, and return those that were given."""
    taken = {flag.name: arguments.pop(flag.name) for flag in flags if flag.name}
    return {name: value for name, value in taken.items() if value is not None}


def call_files(*, required: bool = True) -> Callable[[Command], Command]:
    """Give a command the argument CALLS…, and the options --lines and --snapshot."""
    calls = click.argument("calls", nargs=-1, required=required)
    return lambda function: calls(line_options(function))


def line_options(function: Command) -> Command:
    """Give a command --lines and --snapshot, whose values it gets as the one argument `lines`.

    Pass that to `intake_of` or `line_files`.
    """

    @click.option(
        "--lines", multiple=True, metavar="FILE", help="The line events. May be repeated."
    )
    @click.option(
        "--snapshot",
        multiple=True,
        metavar="FILE",
        help="A billing table, with one row a subscriber. May be repeated.",
    )
    @wraps(function)
    def joined(*given: Any, lines: Sequence[str], snapshot: Sequence[str], **named: Any) -> None:
        function(*given, lines=(*lines, *map(_SnapshotPattern, snapshot)), **named)

    return joined


def line_files(lines: Sequence[str]) -> list[File | Snapshot]:
    """Find the files that the values of `line_options` name."""
    tables = [pattern for pattern in lines if isinstance(pattern, _SnapshotPattern)]
    events = [pattern for pattern in lines if not isinstance(pattern, _SnapshotPattern)]
    return [*expand(events, every_member=True), *map(Snapshot, expand(tables, every_member=True))]


alert_format = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "jsonl", "csv"]),
    default="table",
    help="How to print alerts.  [table]",
)
report_format = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json"]),
    default="table",
    help="How to print the result.  [table]",
)


def intake_of(settings: Settings, calls: Sequence[str], lines: Sequence[str]) -> Intake:
    """Prepare the files on a command line to be read under these settings."""
    inference, service = settings.inference, settings.service
    if inference.infer_lines:
        if not calls:
            raise InputError("--infer-lines needs files of calls")
        if not inference.on_net:
            raise InputError(
                "--infer-lines needs your subscribers' prefixes, such as --on-net +4479,+4478. "
                "Give --on-net '*' if every number in the calls is a subscriber's"
            )
        if not lines and not settings.method.watches(()):
            raise InputError(f"inferred cuts have no reason: add {NO_REASON} to --watch-reasons")
    return Intake(
        expand(calls, every_member=True),
        line_files(lines),
        settings.reading,
        service.skip_bad,
        inference=inference,
        start=service.start,
        method=settings.method,
        stops=True,
    )


def require_lines(settings: Settings, lines: Sequence[str]) -> None:
    """Raise a usage error if nothing says which numbers are lines."""
    if not lines and not settings.inference.infer_lines:
        raise click.UsageError(
            "give the lines with --lines FILE or --snapshot FILE, or guess them with --infer-lines"
        )


def require_writable(output: Path, inputs: Sequence[object], flag: str = "--report") -> None:
    """Raise InputError if `output` is an input or cannot be written, before the long run."""
    config = click.get_current_context().params["config"] or DEFAULT_FILE
    if output.exists():
        sources = (one.source if isinstance(one, Snapshot) else one for one in inputs)
        paths = [one.archive if isinstance(one, Member) else one for one in sources]
        paths += config, Path("/dev/stdin")
        read = (path for path in paths if isinstance(path, Path) and path.is_file())
        if any(map(output.samefile, read)):
            raise InputError(f"{flag} {output} would overwrite an input")
    elif not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
        raise InputError(f"{flag} {output}: {output.parent} is not a folder that can be written")


def settings_flagged() -> list[str]:
    """Name the settings that were given as flags on this command line."""
    ctx = click.get_current_context()
    names = (flag.name or "" for flag in ctx.command.params if isinstance(flag, Setting))
    return [name for name in names if ctx.params[name] is not None]


def _metavar(annotation: Any) -> str:
    """Choose the word that stands for a flag's value in the help, from its type."""
    inner = next((a for a in get_args(annotation) if a is not type(None)), annotation)
    for option in (annotation, inner):
        if get_origin(option) is Literal:
            return "|".join(get_args(option))
    if get_origin(annotation) in (tuple, dict):
        return "A,B" if get_origin(annotation) is tuple else "A=B,C=D"
    names = {"int": "N", "float": "X", "date": "DATE", "Annotated": "FILE", "Path": "FILE"}
    return names.get(getattr(inner, "__name__", ""), "TEXT")


def or_local_servers(settings: Settings) -> Settings:
    """Point the settings at a running local stack, but only if neither server is set.

    A local stack also supplies its key for identifiers, and its period for trimming topics.
    """
    local = find_running()
    if local and not (settings.kafka.kafka_servers or settings.neo4j.neo4j_uri):
        settings = settings.with_servers(local)
    kafka = settings.kafka
    if not settings.reading.identifier_key and (key := local_key(settings.neo4j.neo4j_uri)):
        settings = settings.with_key(key)
    if (
        local
        and kafka.kafka_servers == local["CALLPRINT_KAFKA_SERVERS"]
        and kafka.trim_after is None
    ):
        return replace(settings, kafka=kafka.model_copy(update={"trim_after": TRIM_DAYS}))
    return settings
