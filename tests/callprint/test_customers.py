"""The explanation that goes to a customer, for every tier, clue and way of clearing."""

import re
from itertools import product
from typing import get_args

from callprint.cases.customers import for_customer
from callprint_cypher.cases.history import CaseHistory, StoredVerdict
from callprint_detector.cases.alerts import Clearance, Clue, ClueName, IdentifierClue
from callprint_detector.cases.verdicts import Judgement, Verdict
from tests.callprint.console.cases import alert, cleared, on


def test_it_tells_nothing_of_the_other_line_and_no_finding_that_does_not_stand():
    clues = [Clue(clue=c, present=p, factor=2) for c in get_args(ClueName) for p in (True, False)]
    tiers, ends = ("alert", "review", "lead"), (None, *get_args(Clearance))
    letters = {}
    for tier, clue, because, judged in product(tiers, clues, ends, (None, *get_args(Judgement))):
        email = IdentifierClue(kind="email", present=clue.present, factor=2)
        first = alert(1, debt="77.5", tier=tier, clues=(clue,), identifiers=(email,))
        case = CaseHistory([first, cleared(first, because)] if because else [first])
        if judged:
            verdict = Verdict(
                case_id=first.id, verdict=judged, analyst="lead-7", note="n0te", time=on(14)
            )
            case.verdicts.append(StoredVerdict("v", verdict, 1, 0))
        letter = " ".join(for_customer(case))
        assert re.findall(r"\+\d+", letter) == [first.new_number]
        assert not re.search(r"\bcut|debt|paid|settle|77\.5|Old-1|lead-7|n0te|same number", letter)
        assert ("treated this as fraud" in letter) == (judged == "fraud" and not because)
        assert ("was closed" in letter) == bool(because)
        # What matched, and why a case was closed, must not show in the wording either.
        assert letters.setdefault((clue.clue, bool(because), judged), letter) == letter
