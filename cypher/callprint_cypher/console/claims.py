"""Who has which case open, so that two analysts are not handed the same one."""

from time import time
from typing import NamedTuple

from callprint_cypher.cases.casebook import Casebook, Selection
from callprint_cypher.connection import Connection

CLAIM_SECONDS = 15 * 60


class Claimant(NamedTuple):
    """An analyst who can claim cases. `id` tells apart those who share the token, and so a name."""

    id: str
    user: str


class Claims:
    """Analysts' claims on cases. One stops a case being handed to others, but not being judged."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def of_others(self, claimant: Claimant) -> dict[str, str]:
        """Map each case that somebody else has open to that user's name."""
        found = self._connection.read("console/claims", claimant=claimant.id, now=time())
        return {case_id: user for case_id, user in found}  # noqa: C416

    def add(self, claimant: Claimant, case_id: str) -> None:
        """Claim a case. The claimant's other claims stay, as those may be open in other tabs."""
        self._connection.read("console/set_claim", **_claim(claimant, case_id))

    def release(self, claimant: Claimant, case_id: str | None = None) -> None:
        """Give up the claim on this case or, with None, on all. Lapsed claims are deleted too."""
        self._connection.read(
            "console/release_claims", claimant=claimant.id, case_id=case_id, now=time()
        )

    def take_next(self, claimant: Claimant, selection: Selection, after: str) -> str | None:
        """Claim the first selected case after this place that nobody else has, and give its id."""
        # The reads use other sessions, but the lock keeps every other taker and verdict waiting.
        with self._connection.write() as transaction:
            taken = self.of_others(claimant)
            entries = Casebook(self._connection).page(selection, after, len(taken) + 1)
            found = next((one.alert.id for one in entries if one.alert.id not in taken), None)
            if found:
                transaction.run("console/set_claim", **_claim(claimant, found))
        return found


def _claim(claimant: Claimant, case_id: str) -> dict[str, object]:
    until = time() + CLAIM_SECONDS
    return {"claimant": claimant.id, "user": claimant.user, "case_id": case_id, "until": until}
