"""How line events are guessed from calls."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field, field_validator

from callprint_detector.ticks import day_of


class Inference(BaseModel):
    """The rule by which lines are guessed. It needs the whole history, and its own prefixes."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    infer_lines: bool = Field(
        False, description="Guess from the calls the lines that no file lists. `run` never does."
    )
    on_net: tuple[str, ...] = Field(
        (), description="Prefixes of your own subscribers' numbers; * is every number."
    )
    warm_up: int = Field(
        30, ge=1, le=3650, description="Days of calls in which a number first seen is not new."
    )
    silence: int = Field(
        14, ge=1, le=3650, description="Days without placing a call that count as a cut."
    )

    @field_validator("on_net")
    @classmethod
    def _as_prefixes(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        tidy = ("".join(entry.split()) if entry.startswith("+") else entry for entry in entries)
        return tuple(sorted({entry.removesuffix("*") for entry in tidy}))

    def assumptions(self, ticks: Sequence[int], *, beside_billing: bool = False) -> str:
        """Say in words what the guesses take for granted, for calls on these ticks."""
        shown = ", ".join(f"{prefix}*" for prefix in self.on_net[:5])
        if len(self.on_net) > 5:
            shown += f" and {len(self.on_net) - 5:,} more"
        new = f"one first seen after {day_of(ticks[self.warm_up - 1])} is newly connected"
        if beside_billing:
            return (
                "connections that the line files lack are guessed from the calls. This assumes "
                f"that {shown} are your subscribers, and that {new}. No cut is guessed"
            )
        return (
            f"line events are guessed from the calls. This assumes that {shown} are your "
            f"subscribers; that {new}; and that one who places no call for {self.silence} days "
            "was cut for a watched reason, on the last of those days. Someone who only changed "
            "number will alert too, and --q does not bound such alerts"
        )
