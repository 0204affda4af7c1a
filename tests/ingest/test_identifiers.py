import json

import polars as pl
import pytest
from pydantic import SecretStr

from callprint.lab.simulation import Operator, Scenario, write
from callprint_detector.errors import InputError
from callprint_detector.records.lines import derive_lines
from callprint_ingest.files.opening import read_lines
from callprint_ingest.parsing.batches import line_message
from callprint_ingest.parsing.identifiers import hashed, require_keyed
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.parsing.reading import Reading

KEY, OTHER = SecretStr("k" * 32), SecretStr("o" * 32)
READING = Reading(identifiers=("email", "id_document=Doc No"), identifier_key=KEY)
RAW = {"email": "Ana.Ruiz@Example.net", "id_document": "ab-123 456"}
FORMAT_3 = "email:a4ad8e3449d0727550107cfbb828b710 id_document:a4ad8e340853b2ca0d548f49cd6bfc10"


def events_of(path, reading=READING, kind="lines"):
    batches = list(read_lines([path], reading, kind))
    assert not [bad for batch in batches for bad in batch.refused]
    return [event for batch in batches for event in batch.events]


def test_spelling_does_not_matter_and_kind_and_key_do():
    groups = [
        ["AB123456", "ab-123 456", " A.B. 123456 ", "'AB123456"],
        ["0012345670", "12345670", "12345670.0", '="0012345670"', "12,345,670"],
        ["ana.ruiz@example.net", " Ana.Ruiz@EXAMPLE.net", "Ana <mailto:ana.ruiz@example.net>"],
        ["anaruiz@example.net"],
    ]
    found = [{hashed({"id": text}, KEY) for text in group} for group in groups]
    assert [len(hashes) for hashes in found] == [1] * 4
    others = {hashed({"card": "AB123456"}, KEY)[5:], hashed({"id": "AB123456"}, OTHER)[3:]}
    assert len({one[3:] for hashes in found for one in hashes} | others) == 6


@pytest.mark.parametrize(
    "text",
    [
        "",
        "N/A",
        "UNKNOWN",
        "0",
        "000-00-0000",
        "999999999",
        "123456789",
        "XXXXXXXX",
        "1.23457E+11",
        "**** **** **** 4242",
        "TBD",
        "none@none.com",
        "noemail@example.com",
        "no-reply@shop.example",
        "@",
        "12",
    ],
)
def test_a_placeholder_counts_for_nothing(text):
    assert hashed({"id": text}, KEY) is None


@pytest.mark.parametrize(
    ("text", "kept"),
    [("UNKNOWN", False), ("not available", False), ("0 0 0 0", False), ("Tess Blank", True)],
)
def test_a_placeholder_is_no_name_and_no_address(text, kept):
    record = {"number": "+15550100001", "event": "connected", "time": "2025-04-01"}
    message = json.dumps(record | {"name": text, "address": text}).encode()
    [event] = Decoder(READING).lines([message]).events
    assert event.name == event.address == (text if kept else None)


def test_every_way_in_gives_the_same_hashes(tmp_path):
    record = {"number": "+15550100001", "event": "connected", "time": "2025-04-01", "dealer": "D7"}
    columns = record | {"E-Mail": RAW["email"], "Doc No": RAW["id_document"]}
    nested = record | {"identifiers": RAW}
    pl.DataFrame([columns]).write_csv(tmp_path / "a.csv")
    pl.DataFrame([nested]).write_parquet(tmp_path / "b.parquet")
    pl.DataFrame([nested]).write_ndjson(tmp_path / "c.jsonl")
    pl.DataFrame([columns]).write_ndjson(tmp_path / "d.jsonl")
    [event] = Decoder(READING).lines([json.dumps(nested).encode()]).events
    assert (event.identifiers, event.dealer) == (hashed(RAW, KEY), "D7")
    for file in tmp_path.iterdir():
        assert events_of(file) == [event], file

    sent = line_message(event)
    assert b"ruiz" not in sent.lower()
    assert Decoder(READING).lines([sent]).events == [event]
    for reading in (Reading(), Reading(identifier_key=OTHER)):
        assert Decoder(reading).lines([sent]).events == [event._replace(identifiers=None)]
    assert Decoder(Reading()).lines([json.dumps(nested).encode()]).events[0].identifiers is None
    with pytest.raises(InputError, match="CALLPRINT_IDENTIFIER_KEY"):
        require_keyed(events_of(tmp_path / "c.jsonl", Reading()))


@pytest.mark.parametrize("kind", ["lines", "snapshot"])
def test_a_blacklist_gives_cuts(tmp_path, kind):
    (file := tmp_path / "list.csv").write_text(
        "MSISDN,Cut date,Debt,Email,Doc No,Handset,Name\n"
        f"+15550100001,2021-03-04,120.50,{RAW['email']},AB123456,35209900176148,Ana Ruiz\n"
    )
    [line] = derive_lines(events := events_of(file, kind=kind))
    assert (line.cut, line.until, line.debt) == (18690, 18690, "120.5")
    assert (line.name, line.device) == ("Ana Ruiz", "35209900176148")
    assert " ".join(line.identifiers) == hashed(RAW, KEY)
    row = {"number": "+15550100001", "cut": "2021-03-04", "debt": 120.5, "identifiers": RAW}
    row |= {"device": "35209900176148", "name": "Ana Ruiz"}
    assert Decoder(READING).lines([json.dumps(row).encode()]).events == events


@pytest.mark.parametrize(
    "header",
    ["number,time,x", "number,end_date,x", "number,cut_date,stat_cd", "number,status_date,x"],
)
def test_a_table_that_may_be_of_live_lines_cuts_nobody(tmp_path, header):
    (file := tmp_path / "list.csv").write_text(f"{header}\n+15550100001,2021-03-04,A\n")
    with pytest.raises(InputError, match="cut=COLUMN"):
        events_of(file)


def test_simulated_identifiers_and_dealers_change_nothing_else(tmp_path):
    plain = Scenario(subscribers=400, joiners=0.01, leavers=0.01, history_days=1, tail_days=0)
    full = Operator(plain.model_copy(update={"identifiers": True, "dealers": 10}))
    events = full.events(KEY)
    bare = [event._replace(identifiers=None, dealer=None) for event in events]
    assert bare == Operator(plain).events()
    held = {event.number: set(event.identifiers.split()) for event in events}
    assert 0.2 < sum(bool(held[a] & held[b]) for a, b in full.truth) / len(full.truth) < 0.6
    write(full, tmp_path)
    reading = Reading(identifiers=("id_document", "email", "card_token"), identifier_key=KEY)
    assert events_of(tmp_path / "lines.csv", reading) == events


def test_a_float_among_the_identifiers_is_read_as_in_a_column():
    record = {"number": "+15550100001", "event": "connected", "time": "2025-04-01"}
    sent = json.dumps(record | {"identifiers": {"id_document": 12345670.0}}).encode()
    [event] = Decoder(READING).lines([sent]).events
    assert event.identifiers == hashed({"id_document": "12345670"}, KEY)


def shares(kind, one, other, **rules):
    found = [set((hashed({kind: text}, KEY, rules) or "").split()) for text in (one, other)]
    return bool(found[0] & found[1])


@pytest.mark.parametrize(
    ("kind", "one", "other", "same"),
    [
        ("email", "ana+shop@example.net", "Ana@example.net", True),
        ("e_mail", "a.n.a@gmail.com", "ana+2@googlemail.com", True),
        ("email", "a.na@example.net", "ana@example.net", False),
        ("email", "bo@example.net; ana@example.net", "ana@example.net", True),
        ("email", "nona@example.net", "nona@example.net", True),
        ("email", "email.not.provided1@example.com", "email.not.provided1@example.com", False),
        ("id_document", "198502302398", "850230-2398", True),
        ("id_document", "AB123456, CD987654", "cd 987654", True),
        ("loyalty", "198502302398", "8502302398", False),
        ("card", "Visa *4417", "Visa *4417", False),
        ("card_token", "4417", "4417", False),
        ("card", "411111xxxxxx4417", "411111xxxxxx4417", False),
        ("card_token", "tok_4417", "tok_4417", True),
    ],
)
def test_each_kind_has_its_rule(kind, one, other, same):
    assert shares(kind, one, other) == same


def test_a_setting_gives_a_kind_its_rule_and_every_spelling_is_sent():
    assert not shares("login", "ana+2@example.net", "ana@example.net")
    assert shares("login", "ana+2@example.net", "ana@example.net", login="email")
    record = {"number": "+15550100001", "event": "connected", "time": "2025-04-01"}
    record["identifiers"] = {"email": ["ana+2@example.net", "bo@example.net"]}
    [event] = Decoder(READING).lines([json.dumps(record).encode()]).events
    assert len(event.identifiers.split()) == 3
    assert Decoder(READING).lines([line_message(event)]).events == [event]


def test_hashes_that_format_3_stored_still_match():
    given = {"email": "A.na+x@gmail.com", "id_document": "19850230-2398"}
    assert set(FORMAT_3.split()) < set(hashed(given, KEY).split())
