"""Commands that serve the console, and keep its users."""

import secrets
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

import click

from callprint.cli.options import command, or_local_servers
from callprint.cli.terminal import say, start_service_log
from callprint.settings import Settings
from callprint.settings.console import Role


@command("console", "region", "rewrite", "zone", "identifiers", "log_format", "kafka", "neo4j")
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
@click.option(
    "--role",
    type=click.Choice(get_args(Role)),
    help="A screener only screens, a viewer looks, an analyst judges too, and an admin also "
    "exports and administers.  "
    "[the user's present role, or analyst]",
)
@click.option("--token", is_flag=True, help="Print a new bearer token, in place of a password.")
@click.option("--keep-password", is_flag=True, help="Change only the role.")
@click.option("--remove", is_flag=True, help="Take the user out of the file.")
def console_user(
    file: Path, name: str, role: Role | None, token: bool, keep_password: bool, remove: bool
) -> None:
    """Add the user NAME to FILE, change them, or remove them. It asks for the password.

    Give FILE to `callprint console --console-users`. A running console follows it at once.
    """
    from callprint.console.entry.users import remove_user, set_user

    if remove:
        if role or token or keep_password:
            raise click.UsageError("--remove takes no other option")
        remove_user(file, name)
        say(f"Removed {name}. Their logins have ended.")
        return
    if token and keep_password:
        raise click.UsageError("give --token or --keep-password, not both")
    password = secrets.token_urlsafe(32) if token else None
    if not (token or keep_password):
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    role = set_user(file, name, password, role, token=token)
    say(f"Saved {name}, with the role {role}.")
    if token:
        print(password)
