"""Opening a case by hand, when an analyst matches two lines that the detector did not."""

from callprint.cases.comparing import SideBySide
from callprint.cases.results import Results
from callprint_cypher.cases.by_hand import SIGNALLED, HandCase
from callprint_cypher.cases.history import line_key
from callprint_detector.cases.alerts import EarlierLine, case_id
from callprint_detector.ticks import TICK, moment, tick_of


def hand_case(results: Results, pair: SideBySide, analyst: str) -> HandCase:
    """Make the revision that opens the new line's case from a comparison.

    It keeps the comparison's evidence as it is now, and is dated by the last closing as any case
    is.
    """
    new, old = pair.new, pair.old
    line = results.line(new.number, new.connected)
    # A line in good standing has a bill, which is no debt to be found.
    debt = (old.found or old.owed) if old.cut else None
    connected = new.connected or moment(results.start * TICK)
    return HandCase(
        id=case_id(line_key(new.number, connected)),
        revision=SIGNALLED + 1,
        raised=moment((results.closed + 1) * TICK),
        opened_by=analyst,
        since=pair.since,
        was_cut=old.cut is not None,
        new_number=new.number,
        new_connected=connected,
        new_account=new.account,
        new_debt=new.owed,
        dealer=line.dealer if line else None,
        segment=line.segment if line else None,
        old_number=old.number,
        old_connected=old.connected,
        old_cut=old.cut or moment(tick_of(pair.since) * TICK),
        old_reason=next(iter(old.reasons), None),
        old_account=old.account,
        old_debt=debt,
        chain=(EarlierLine(number=old.number, connected=old.connected, cut=old.cut, debt=debt),),
        look_days=pair.days,
        overlap=pair.overlap,
        new_contacts=pair.new_contacts,
        old_contacts=pair.old_contacts,
        score=pair.score,
        likeness=pair.likeness,
        evidence=pair.evidence,
        runner_up=0,
        null="none",
        controls=0,
        p_value=1,
        q_value=1,
        family_size=0,
        settings_id="",
    )
