"""How long personal data is kept. Nothing expires until a period is set."""

from pydantic import BaseModel, ConfigDict, Field

from callprint_cypher.privacy.periods import Periods

_CENTURY = 36_500


class RetentionSettings(BaseModel):
    """How many days each kind of personal data is kept.

    `Periods.check` refuses a period that is too short for the method.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    retain_cases: int | None = Field(
        None,
        ge=1,
        le=_CENTURY,
        description="Days to keep a case, with its evidence and verdicts, after its last change.",
    )
    retain_lines: int | None = Field(
        None,
        ge=1,
        le=_CENTURY,
        description="Days to keep a disconnected line, with its events, name and address.",
    )
    retain_audit: int | None = Field(
        None, ge=30, le=_CENTURY, description="Days to keep an entry of the console's audit log."
    )

    @property
    def periods(self) -> Periods:
        """These settings in the form that `expire` takes."""
        return Periods(self.retain_cases, self.retain_lines, self.retain_audit)
