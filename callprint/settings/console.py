"""Where the console listens, and who may enter."""

from ipaddress import IPv4Address, IPv6Address
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    IPvAnyNetwork,
    SecretStr,
    model_validator,
)

# Each may do all that those before it may: screen, look, judge, export and administer.
Role = Literal["screener", "viewer", "analyst", "admin"]


class ConsoleSettings(BaseModel):
    """The console's settings. With no token, users or proxy, it makes a token and prints it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    console_host: str = Field("127.0.0.1", description="The address that serves the console.")
    console_port: int = Field(8050, ge=0, le=65535, description="Its port; 0 takes a free one.")
    console_token: SecretStr | None = Field(
        None, min_length=16, description="A fixed token, in place of a printed one."
    )
    console_users: FilePath | None = Field(
        None, description="A file of named users, as `callprint console-user` writes it."
    )
    console_proxy_header: str | None = Field(
        None, description="The header in which a trusted proxy names the user."
    )
    console_proxies: tuple[IPvAnyNetwork, ...] = Field(
        (), description="The addresses or networks whose X-Forwarded-For, and that header, count."
    )
    console_groups_header: str | None = Field(
        None, description="The header in which the proxy lists the user's groups."
    )
    console_roles: dict[str, Role] = Field(
        {}, description="Each group's role: screener, viewer, analyst or admin. Others get none."
    )
    console_screenings: int = Field(
        60, ge=1, description="Most applicants that one screener may ask about in a minute."
    )
    console_https: bool = Field(
        False, description="A proxy serves the console over HTTPS, so cookies may need it."
    )
    console_secret: SecretStr | None = Field(
        None,
        min_length=32,
        description="Signs cookies. Without it, a login lasts for one process, until it restarts.",
    )
    rotations: bool = Field(
        False, description="Show admins which lines are rotations. Otherwise, only counts."
    )

    def is_proxy(self, address: IPv4Address | IPv6Address) -> bool:
        """Tell whether an address is a trusted proxy's.

        With `console_https` and no proxy named, the proxy is taken to be on this computer.
        """
        if self.console_proxies:
            return any(address in network for network in self.console_proxies)
        return self.console_https and address.is_loopback

    @model_validator(mode="after")
    def _proxy_is_named(self) -> Self:
        if self.console_proxy_header and not self.console_proxies:
            raise ValueError("console_proxy_header needs console_proxies")
        if bool(self.console_groups_header) != bool(self.console_roles):
            raise ValueError("console_groups_header and console_roles must be set together")
        if self.console_groups_header and not self.console_proxy_header:
            raise ValueError("console_groups_header needs console_proxy_header")
        return self
