"""Where the console listens, and who may enter."""

from typing import Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    IPvAnyNetwork,
    SecretStr,
    model_validator,
)


class ConsoleSettings(BaseModel):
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
        (), description="The addresses or networks from which that header is believed."
    )
    console_https: bool = Field(
        False, description="A proxy serves the console over HTTPS, so cookies may need it."
    )
    console_secret: SecretStr | None = Field(
        None, min_length=32, description="Signs logins. Without it, a restart logs everyone out."
    )

    @model_validator(mode="after")
    def _proxy_is_named(self) -> Self:
        if bool(self.console_proxy_header) != bool(self.console_proxies):
            raise ValueError("console_proxy_header and console_proxies must be set together")
        return self
