import csv
import io
import re

import pytest

from callprint.cases.tables import CSV_COLUMNS, LAST_COLUMNS, csv_line
from callprint.console.casework import listing
from callprint_detector.cases.alerts import Alert
from tests.callprint.console.cases import add, alert, cleared, ids, judge, listed, new_number


def rows_on(client, **query):
    """The cases on the queue's page, and those shown as outside its filters."""
    parts = client.get("/", query_string=query).text.partition('id="hidden"')[::2]
    return [re.findall(r'data-row href="/cases/(\w+)', part) for part in parts]


def exported(client, **query):
    with client.get("/cases.csv", query_string=query) as answer:
        return list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"))))


def test_an_upgraded_queue_pages_through_every_case_once(upgraded, client, monkeypatch):
    monkeypatch.setattr(listing, "PAGE", 3)
    everything = listed(client, show="all")
    assert len({case["id"] for case in everything}) == sum(upgraded.counts().cases.values()) > 9
    tiers = ["alert", "review", "cleared"]
    strength = [(tiers.index(c["tier"]), round(c["q_value"], 15), -c["score"]) for c in everything]
    assert strength == sorted(strength)
    for order in ("chance", "debt"):
        assert sorted(ids(client, show="all", sort=order)) == sorted(c["id"] for c in everything)

    uncleared = [case for case in everything if case["tier"] != "cleared"]
    assert listed(client) == uncleared
    assert listed(client, reason="fraud") == [c for c in uncleared if c["old_reason"] == "fraud"]
    alike = [c for c in uncleared if {k["verdict"] for k in c["likeness"]} & {"same", "alike"}]
    assert listed(client, alike="1") == alike
    assert listed(client, search="') DETACH DELETE c //") == []
    assert client.get("/api/v1/cases?tier=high").json["error"].startswith("tier")


def test_one_queue_sorts_by_chance_or_by_chance_times_debt(store, client, monkeypatch):
    monkeypatch.setattr(listing, "PAGE", 2)
    small, review, lead, unknown = add(
        store,
        alert(0, chance=0.9, debt="100"),
        alert(1, chance=0.8, debt="999.99", tier="review"),
        alert(2, chance=0.95, debt="800", tier="lead"),
        alert(3, chance=0.99),
    )
    assert ids(client, sort="chance", leads=1) == [unknown, lead, small, review]
    assert ids(client, sort="debt", leads=1) == [review, lead, small, unknown]
    assert rows_on(client)[0] == [unknown, lead]
    assert "outside the false-alert guarantee" in client.get(f"/cases/{lead}").text
    assert "odds × 30" in client.get(f"/cases/{lead}").text

    # A program that has never heard of leads meets none.
    assert ids(client) == ids(client, show="all") == [small, unknown, review]
    assert client.get(f"/api/v1/numbers/{new_number(2)}").json["cases"] == []
    assert ids(client, tier="lead") == [lead]
    add(store, alert(2, revision=2))
    for query, tiers in (("", ["alert"]), ("?leads=1", ["lead", "alert"])):
        revisions = client.get(f"/api/v1/cases/{lead}{query}").json["revisions"]
        assert [one["tier"] for one in revisions] == tiers


def test_a_search_finds_any_spelling_and_says_what_filters_hide(store, client):
    case, _ = add(store, alert(46), alert(1))
    for typed in ("00999 1141 163146", "163 146", "9991141163146", "(0)1141-163146", "old-46"):
        assert rows_on(client, search=typed) == [[case], []], typed
    assert rows_on(client, search="163146", tier="review") == [[], [case]]
    assert "has no case" not in client.get(f"/?search={new_number(46)[1:]}&tier=review").text
    assert "no line event and no stored call" in client.get("/?search=555 0100 999").text

    judge(client, case, "fraud")
    assert rows_on(client, search="163146", show="open") == [[], [case]]
    assert 'value="open" selected' in client.get("/?search=163146&show=open").text
    assert ids(client, search="163146") == [case]


def test_cleared_cases_filter_by_the_tier_that_they_had_and_are_counted(store, client):
    first, second = alert(0), alert(1, tier="review")
    add(store, first, second, alert(2), cleared(first, "not_cut"), cleared(second, "voided"))
    assert ids(client, show="cleared", tier="review") == [second.id]
    assert "3 cases: 1 alerted, 2 cleared" in client.get("/?show=all").text
    assert "1 open case: 1 alerted" in client.get("/").text


def test_the_export_keeps_its_columns_in_place_and_adds_the_new_ones(store, client):
    case, _ = add(
        store, alert(0, debt="120.5", new_account="1E5", segment="SME"), alert(1, tier="lead")
    )
    judge(client, case, "unsure", recovered="20")
    [row] = exported(client, segment="sme")
    assert row["segment"] == "SME" and '<option value="SME"' in client.get("/").text
    added = ["chance", "contact_chance", "clues", "old_debt", "chain", "recovered"]
    last = [*LAST_COLUMNS, "action", "ticket", "found", "outstanding", "e_value", "segment"]
    assert list(row)[30:] == ["likeness", "evidence", "verdict", *added, *last]
    assert [row[name] for name in ("new_account", "old_debt", "recovered", "clues", "schema")] == [
        "'1E5", "120.5", "20", "handset:30", "1"
    ]  # fmt: skip
    assert row["new_number"] == f"'{new_number(0)}"
    assert set(Alert.model_fields) - set(CSV_COLUMNS) == {
        "version",
        "control_histogram",
        "weight_parts",
    }


@pytest.mark.parametrize(
    "text", ["x;=1+1;y", 'x;"=1+1";y', "x\t@SUM(1)", "x\n-1+1", "x; +1", "=1+1", " @x", "a,=1"]
)
def test_no_separator_makes_a_formula_of_a_cell(text):
    for keep_numbers in (True, False):
        line = csv_line(["first", text, "last"], keep_numbers=keep_numbers)
        for separator in ",;\t":
            cells = [
                cell for row in csv.reader(io.StringIO(line), delimiter=separator) for cell in row
            ]
            assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in cells)


def test_text_that_a_spreadsheet_would_convert_is_marked_and_other_text_is_not():
    converted = ["1E5", "007", "1.50", "3/4", "1-2", "12:30", "5%", "(5)", "MAR1", "2 Dec", "TRUE"]
    assert csv_line(converted, keep_numbers=False).strip().split(",") == [
        f"'{c}" for c in converted
    ]
    plain = ["A1", "E5", "2025-04-01T00:00:00Z", "nonpayment", "x;y"]
    assert csv_line(plain, keep_numbers=False).strip().split(",") == plain
    assert csv_line(["+15550100 +15550101", "1E5"]).strip() == "+15550100 +15550101,1E5"
