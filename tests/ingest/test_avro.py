import json
import ssl
from datetime import date
from decimal import Decimal

import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from callprint_detector.errors import InputError, Outage
from callprint_ingest.parsing.avro import RegistrySettings
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.parsing.reading import Reading
from tests.ingest.registry import FakeRegistry, logical, record

START = 1_743_499_800
MILLIS = logical("long", "timestamp-millis")
SCHEMA = record("Call", caller=["null", "string"], callee=["long", "string"], start=MILLIS)
CALL = {"caller": "a", "callee": 7, "start": START * 1000}


@pytest.fixture(scope="module")
def registry():
    with FakeRegistry() as registry:
        yield registry


def decoder(registry, **reading):
    return Decoder(Reading(**reading), RegistrySettings(schema_registry=registry.url))


def calls(batch):
    assert batch.refused == []
    return batch.frame.select("caller", "callee", "start").rows()


def test_schemas_may_evolve_within_one_batch_and_each_is_fetched_once(registry):
    later = record("Call", start=logical("long", "local-timestamp-micros"), to="string", cell="int")
    later["fields"] += [{"name": "caller", "type": "null"}]
    later["fields"][1]["aliases"] = ["callee"]
    old = registry.register(SCHEMA)(CALL)
    new = registry.register(later)({"start": (START + 7200) * 10**6, "to": "b", "cell": 1})
    plain = json.dumps(CALL).encode()
    reader, before = decoder(registry, zone="Europe/Rome"), registry.requests
    assert calls(reader.calls([old, new, plain, old[:5] + plain, old])) == [
        ("a", "7", START),
        (None, "b", START),
        *[("a", "7", START)] * 3,
    ]
    assert len(reader.calls([new, old])) == registry.requests - before == 2


def test_nested_fields_are_reached_by_path_even_in_a_referenced_schema(registry):
    party = record("Party", msisdn="string", imei=["null", "string"])
    message = registry.register(
        record("Cdr", a="Party", b=["null", "Party"], start=MILLIS), [party]
    )
    value = message(
        {"a": {"msisdn": "1", "imei": "h"}, "b": {"msisdn": "2"}, "start": START * 1000}
    )
    columns = {"caller": "a.msisdn", "callee": "b.msisdn", "caller_device": "a.imei"}
    batch = decoder(registry, columns=columns).calls([value])
    assert (calls(batch), list(batch.calls().devices)) == ([("1", "2", START)], ["h"])


def test_a_line_event_may_have_an_enum_a_date_and_a_decimal(registry):
    kinds = {"type": "enum", "name": "Kind", "symbols": ["SUSPENDED"]}
    debt = logical("bytes", "decimal", precision=9, scale=2)
    schema = record("Line", number="string", event=kinds, time=logical("int", "date"), debt=debt)
    cut = {"number": "1", "event": "SUSPENDED", "time": date(2025, 4, 1), "debt": Decimal("80.50")}
    [event] = decoder(registry).lines([registry.register(schema)(cut)]).events
    assert (event.event, event.time, event.debt) == ("suspended", 1_743_465_600, "80.5")


def test_a_bad_message_costs_only_itself(registry):
    good = registry.register(SCHEMA)(CALL)
    registry.pages["/schemas/ids/900"] = {"schema": "message M {}", "schemaType": "PROTOBUF"}
    bad = [good[:-2], good + b"x", (900).to_bytes(5) + b"x", (901).to_bytes(5) + b"x"]
    gone = {"name": "Gone", "subject": "Gone", "version": 1}
    registry.pages["/schemas/ids/902"] = {"schema": '"Gone"', "references": [gone]}
    bad += [(902).to_bytes(5) + b"x", (2**31).to_bytes(5) + b"x", b"\1" * 18]
    batch = decoder(registry).calls([*bad, good])
    assert [(refusal.row, refusal.cause) for refusal in batch.refused] == [
        (at, "avro") for at in range(7)
    ]
    assert "PROTOBUF" in batch.refused[2].detail and "not in the" in batch.refused[3].detail
    assert "--schema-registry" in Decoder(Reading()).calls([good]).refused[0].detail


def test_no_damage_makes_the_decoder_raise(registry):
    reader, frame = decoder(registry), registry.register(SCHEMA)(CALL)[:5]

    @settings(max_examples=200)
    @given(st.binary(min_size=1, max_size=24))
    def check(body):
        batch = reader.calls([frame + body])
        assert len(batch) + len(batch.refused) == 1

    check()


@pytest.mark.parametrize("status", [404, 429, 503, 200])
def test_a_registry_that_gives_no_answer_is_an_outage(registry, status, monkeypatch):
    reader, message = decoder(registry), registry.register(SCHEMA)(CALL)
    with monkeypatch.context() as down, pytest.raises(Outage, match="schema registry"):
        down.setattr(registry, "status", status)
        reader.calls([message])
    assert len(reader.calls([message])) == 1


def test_a_wrong_address_is_an_outage_and_no_bad_record(registry):
    astray = RegistrySettings(schema_registry=f"{registry.url}/v2")
    with pytest.raises(Outage, match="status 404"):
        Decoder(Reading(), astray).calls([registry.register(SCHEMA)(CALL)])


def test_a_registry_that_is_not_there_is_an_outage(closed_port):
    nowhere = RegistrySettings(schema_registry=f"http://127.0.0.1:{closed_port}")
    with pytest.raises(Outage, match="cannot reach"):
        Decoder(Reading(), nowhere).calls([b"\0\0\0\0\x01x"])


def test_tls_and_a_password(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with FakeRegistry("ann:pässword", context) as registry:
        message = registry.register(SCHEMA)(CALL)

        def decode(password, authority):
            given = RegistrySettings(
                schema_registry=registry.url,
                schema_registry_user="ann",
                schema_registry_password=password,
                schema_registry_ca_file=authority,
            )
            return Decoder(Reading(), given).calls([message])

        assert len(decode("pässword", tmp_path / "ca.pem")) == 1
        with pytest.raises(Outage, match="schema_registry_ca_file"):
            decode("pässword", None)
        with pytest.raises(InputError, match="schema_registry_user"):
            decode("wrong", tmp_path / "ca.pem")
    with pytest.raises(ValidationError, match="may have no password"):
        RegistrySettings(schema_registry="https://ann:password@127.0.0.1")
