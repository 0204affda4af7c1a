from random import Random

import pytest

from callprint_detector.records.lines import Line
from callprint_detector.scoring.addresses import is_another_house, parse_address
from callprint_detector.scoring.likeness import compare, spelling
from callprint_detector.scoring.names import is_another_name, is_part_of_name, names_alike
from tests.detector.town import Town

DIGEST = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    ("trait", "new", "old", "verdict"),
    [
        ("name", "John Smith", "John Smith", "same"),
        ("name", "JOHN, SMITH", "Smith John", "alike"),
        ("name", "Zoë Müller", "zoe muller", "alike"),
        ("name", "J. Smith", "Jon Smith", "alike"),
        ("name", "John Smith", "Mary Smith", "different"),
        ("name", "???", "---", "different"),
        ("address", "12 Mill Rd.", "12 Mill Road, Leeds", "alike"),
        ("address", "12 Mill Road", "14 Mill Road", "different"),
        ("address", "12 Mill Road", "12 Quay Street", "different"),
        ("name", "Dr. John A. Smith", "John Smith", "alike"),
        ("name", "Maria O'Brien", "Maria O Brien", "alike"),
        ("name", "María García López", "Garcia, Maria", "alike"),
        ("name", "Jürgen Weiß", "Juergen Weiss", "alike"),
        ("name", "Сергей Иванов", "Sergey Ivanov", "alike"),
        ("name", "Rebecca Coppock", "Rebceca Copock", "alike"),
        ("name", "王小伟", "Xiaowei Wang", "alike"),
        ("name", "王伟", "王文", "different"),
        ("name", "Mario Rossi", "Maria Rossi", "different"),
        ("name", "Rossi Paul", "Rossi Paula", "different"),
        ("name", "Mark Lee", "Mary Lee", "different"),
        ("name", "John A. Smith", "John B. Smith", "different"),
        ("name", "J. S.", "John Smith", "different"),
        ("name", "Smith", "John Smith", "different"),
        ("address", "78 Bitami St N", "78 North Bitami Street", "alike"),
        ("address", "Flat 2, 14 Mill Lane", "14 Mill Ln, Apt. 2", "alike"),
        ("address", "2/14 Mill Lane", "14 Mill Lane #2", "alike"),
        ("address", "12 Mill Rd LS1 4AB", "12, Mill Road, Leeds, LS14AB", "alike"),
        ("address", "12 Mill Rd, LS1 4AB", "12 Mill Road, Leeds", "alike"),
        ("address", "Hauptstr. 5, 10115 Berlin", "Hauptstraße 5", "alike"),
        ("address", "Via Roma, 12", "00184 Roma, via Roma 12", "alike"),
        ("address", "Kerkstraat 7, 1017 GB Amsterdam", "Kerkstr 7 1017GB", "alike"),
        ("address", "PO Box 12", "P.O. Box 12, Leeds", "alike"),
        ("address", "Flat 2, 14 Mill Lane, LS1 4AB", "Flat 14, 2 Mill Lane, LS1 4AB", "different"),
        ("address", "Flat 2, 14 Mill Lane", "Flat 3, 14 Mill Lane", "different"),
        ("address", "12a Mill Lane", "12b Mill Lane", "different"),
        (
            "address",
            "3 Oak Road Upper Kelimaru Wester",
            "3 Elm Road Upper Kelimaru Wester",
            "different",
        ),
        ("address", "3 Old Mill Lane, Leeds", "3 Old Church Lane, Leeds", "different"),
        ("address", "12 High Street, Leeds", "12 High Street, York", "different"),
        ("address", "78 Bitami Street", "78 Bitami Avenue", "different"),
        ("address", "78 Bitami St N", "78 Bitami St S", "different"),
        ("address", "9 5th Avenue", "9 6th Avenue", "different"),
        ("name", DIGEST, DIGEST, "same"),
        ("address", DIGEST, DIGEST.replace("f", "e", 1), "different"),
        ("address", "n4bQgYhMfWWaL+qgxVrQFa==", "N4bQgYhMfWWaL+qgxVrQFa==", "different"),
        ("device", "35-209900-176148-1", "352099001761481", "alike"),
        ("device", "352099001761482", "352099001761582", "different"),
        ("device", "352099001761482", "3520990017614823", "alike"),
    ],
)
def test_verdicts_are_the_same_both_ways(trait, new, old, verdict):
    lines = Line("a", **{trait: new}), Line("b", **{trait: old})
    for pair in (lines, lines[::-1]):
        assert compare(*pair) == {trait: verdict}


def test_a_trait_that_one_line_lacks_is_left_out():
    assert compare(Line("a", name="Ann"), Line("b", device="1")) == {}


@pytest.mark.parametrize(
    ("address", "others", "verdict"),
    [("1 MILL ROAD", 1, "alike"), ("1 MILL ROAD", 2, "common"), ("9 Quay St", 2, "different")],
)
def test_a_common_value_counts_for_nothing_and_none_changes_the_p_value(address, others, verdict):
    town = Town(common_limit=3).returner(address="1 Mill Road")
    town.event("new", "connected", 10, address=address)
    for at in range(others):
        town.event(f"settled{at}", "connected", 0, address="1, mill road")
    [alert], [plain] = town.close(12), Town(common_limit=3).returner().close(12)
    assert [likeness.verdict for likeness in alert.likeness] == [verdict]
    assert any(one.part == "address" for one in alert.weight_parts) == (verdict != "common")
    # Until more is learnt, a strong match's address is as likely a relative's as a returner's.
    estimated = {"likeness", "clues", "weight_parts"}
    assert alert.model_dump(exclude=estimated) == plain.model_dump(exclude=estimated)
    assert (alert.clues == plain.clues) == (verdict == "common")


def test_the_quick_check_never_parts_two_addresses_with_one_house():
    words = ["12", "012", "12a", "123", "45", "12345", ",", "flat", "2/", "mill", "road", "１２"]
    random, parted = Random(1), 0
    for _ in range(3000):
        one, other = (" ".join(random.choices(words, k=random.randint(1, 5))) for _ in range(2))
        if is_another_house(one, other):
            assert parse_address(one).house != parse_address(other).house, (one, other)
            parted += 1
    assert parted > 500


def test_the_quick_check_never_parts_two_names_that_could_be_one():
    words = ["ann", "anne", "a", "lee", "le", "li", "l", "mueller", "muller", "müler", "o", "brien"]
    words += ["obrien", "philipp", "filip", "maria", "mario", "marai", "alexandra", "aleksandar"]
    random, parted, alike = Random(1), 0, 0
    for _ in range(20_000):
        one, other = (" ".join(random.choices(words, k=random.randint(1, 3))) for _ in range(2))
        could_be = names_alike(one, other) or is_part_of_name(one, other)
        could_be |= spelling("name", one) == spelling("name", other)
        assert not (could_be and is_another_name(one, other)), (one, other)
        parted += is_another_name(one, other)
        alike += could_be
    assert min(parted, alike) > 1000
