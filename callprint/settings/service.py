"""How the service runs. None of these settings changes a score."""

from base64 import b64decode
from datetime import date
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator


class ServiceSettings(BaseModel):
    """The service's settings.

    Hours of waiting are counted by the calls' times, not by the clock.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )

    start: date | None = Field(
        None, description="The first day of the call history. Lines connected by then are not new."
    )
    alert_from: date | None = Field(
        None, description="The first day to close. Earlier days are history, and raise nothing."
    )
    skip_bad: bool = Field(False, description="Go on even when most records are bad.")
    signals: bool = Field(True, description="Signal young lines' likely matches as records arrive.")
    lateness: float = Field(6, ge=0, description="Hours to wait for a day's last calls.")
    source_wait: float = Field(
        48, ge=0, description="Further hours for which a usual source that lags keeps a day open."
    )
    batch_size: int = Field(
        100_000, ge=1, le=1_000_000, description="Most records to read before they are stored."
    )
    poll_interval: float = Field(
        300, ge=1, description="Seconds a worker may stall before its partitions move to others."
    )
    prune_every: int = Field(7, ge=1, description="Days between prunings of old contacts.")
    webhook_url: str | None = Field(
        None,
        pattern=r"^https?://[^\s/]\S*$",
        description="Post signals, revisions and verdicts to this address.",
    )
    webhook_secret: SecretStr | None = Field(
        None,
        description="Signs them: `whsec_`, then 24 to 64 random bytes in base64. While you change "
        "it, give both with a space between.",
    )
    metrics_host: str = Field(
        "127.0.0.1", description="The address that serves /metrics, /healthz and /readyz."
    )
    metrics_port: int = Field(9464, ge=0, le=65535, description="Its port; 0 takes a free one.")
    stall_limit: float = Field(
        600, gt=0, description="Seconds without progress before /healthz fails. Closing is exempt."
    )
    log_format: Literal["text", "json"] = Field(
        "text", description="The service's and the console's log: text, or a JSON object a line."
    )

    @property
    def webhook_keys(self) -> list[bytes]:
        """The bytes of each secret in `webhook_secret`. Empty if any is not base64."""
        secrets = self.webhook_secret.get_secret_value().split() if self.webhook_secret else []
        try:
            return [b64decode(one.removeprefix("whsec_"), validate=True) for one in secrets]
        except ValueError:
            return []

    @model_validator(mode="after")
    def _webhooks_are_signed(self) -> Self:
        if self.webhook_url and min(map(len, self.webhook_keys), default=0) < 24:
            raise ValueError(
                "webhook_url needs webhook_secret: whsec_, then 24 or more bytes in base64"
            )
        return self

    @property
    def lateness_seconds(self) -> int:
        """The setting `lateness`, converted from hours to seconds."""
        return round(self.lateness * 3600)
