"""Format 4 of the cases.

In format 3, a case opened by hand had an id of its own for each pair, a hold named only its case,
and nothing recorded what a `settings_id` stood for.
"""

from collections.abc import Callable
from hashlib import sha256

from callprint_cypher.cases.by_hand import SIGNALLED, HandCase
from callprint_cypher.cases.history import line_key, read_histories
from callprint_cypher.cases.kinds import Kind
from callprint_cypher.cases.rows import alert_row, refresh_all_cases
from callprint_cypher.connection import Connection
from callprint_cypher.store.accepted import Accepted
from callprint_cypher.tombstones import marks_of_lines
from callprint_detector.cases.alerts import case_id

# Format 3 made a `settings_id` from the number of its rule, and the settings as they are stored.
_RULE = 3
# A restore in format 3 kept verdicts, and gave each a place only once its case was raised again.
_PLACE_VERDICTS = """
MATCH (v:CallprintVerdict) WHERE v.waits
WITH v ORDER BY v.effective
CALL (v) {
  MATCH (s:Store {name: 'callprint'}) SET s.messages = s.messages + 1, s.recalling = true
  SET v.place = s.messages REMOVE v.waits
}
"""


def record_settings(connection: Connection) -> None:
    """Put the store's settings on record, under the id that its alerts carry."""
    state = connection.value("store/state")
    if "method" in state and not connection.read("store/accepted"):
        name = sha256(f"{_RULE}\n{state['method']}".encode()).hexdigest()[:12]
        entry = Accepted(
            id=name, settings_id=name, values=state["method"], time=0, first_tick=state["start"]
        )
        connection.run("store/add_accepted", nodes=[dict(entry)])


def merge_cases(connection: Connection) -> None:
    """Move each case that was opened by hand into its new line's, with all that refers to it."""
    by_hand = connection.run_text("MATCH (m:CallprintMessage {kind: 'by_hand'}) RETURN m.body")
    found = (HandCase.model_validate_json(body) for (body,) in by_hand)
    for old in sorted(found, key=lambda one: (one.raised, one.id)):
        if old.revision >= SIGNALLED:
            continue
        real = case_id(line_key(old.new_number, old.new_connected))
        with connection.write() as transaction:
            case = read_histories(transaction, [real]).get(real)
            last = (
                max([SIGNALLED, *(one.revision for one in case.revisions)]) if case else SIGNALLED
            )
            moved = old.model_copy(update={"id": real, "revision": last + 1})
            message = alert_row(moved, Kind.BY_HAND) | {"revision": moved.revision}
            transaction.run("format_4/merge_case", alias=old.id, message=message)
    connection.run_text(_PLACE_VERDICTS)
    refresh_all_cases(connection)


def name_held_lines(connection: Connection) -> None:
    """Give each hold in force the lines of its case."""
    held = [node for (node,) in connection.read("holds/holds") if "lines" not in node]
    cases = read_histories(connection, [node["case_id"] for node in held])
    for node in held:
        if case := cases.get(node["case_id"]):
            lines = marks_of_lines(case.revisions, node["id"])
            set_lines = "MATCH (h:CallprintHold {id: $id}) SET h.lines = $lines"
            connection.run_text(set_lines, id=node["id"], lines=lines)


STEPS: tuple[Callable[[Connection], None], ...] = (record_settings, merge_cases, name_held_lines)
