"""Screening an applicant against files."""

import pytest

import callprint
from callprint import InputError, Reading
from callprint.cases.screening import Applicant, screen_files
from callprint.files.intake import Intake

LINES = """number,cut_date,debt,email,name,address,device
+15550100001,2023-03-04,240.50,Ana@b.example,Ana Lee,1 Quay,490154203237518
+15550100002,2025-01-04,9,bo@b.example,Bo Chan,2 Quay,
"""


@pytest.fixture
def screen(tmp_path):
    (path := tmp_path / "blacklist.csv").write_text(LINES)
    reading = Reading(identifiers=("email",))
    return lambda **given: callprint.screen(path, reading=reading, **given)


def test_a_defaulter_is_found_however_they_are_spelt_and_is_not_named(screen):
    [match] = screen(identifiers={"Email": " ANA@b.example"})
    assert (float(match.debt), str(match.cut), match.matched) == (240.5, "2023-03-04", ("email",))
    [more] = screen(device="49-015420-323751-8", name="LEE, Ana", address="1 quay")
    assert more.matched == ("handset", "name_and_address") and more.reference == match.reference
    assert 0 < match.chance < 1 and "555010" not in repr(more) and "Lee" not in repr(more)
    assert screen(identifiers={"email": "cy@b.example"}).to_polars().shape == (0, 5)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "nothing to match on"),
        ({"name": "Secret"}, "nothing to match on"),
        ({"name": "UNKNOWN", "address": "Not available"}, "nothing to match on"),
        ({"device": "unknown", "identifiers": {"email": "none@secret.example"}}, "placeholder"),
        ({"device": "4901542032375"}, "13 digits"),
        ({"device": "h1", "identifiers": {"email": "secret@b,example"}}, "not a whole e-mail"),
        ({"identifiers": {"emial": "secret"}}, "identifier emial: the kinds are email"),
        ({"identifiers": {"secret@b.example": "email"}}, "unknown kind"),
        ({"address": "secret" * 50}, "address: .* at most 256"),
        ({"identifiers": {"email": ["secret"]}}, "identifiers.email: .* string"),
    ],
)
def test_a_bad_request_names_its_cause_and_no_value(screen, given, cause):
    with pytest.raises(InputError, match=cause) as raised:
        screen(**given)
    assert "secret" not in str(raised.value).lower()


def test_a_kind_whose_column_is_not_read_names_the_setting(tmp_path):
    (path := tmp_path / "blacklist.csv").write_text(LINES)
    with pytest.raises(InputError, match="named in --identifiers"):
        callprint.screen(path, identifiers={"email": "ana@b.example"})


def test_an_answer_says_what_was_searched_and_what_could_not_be(tmp_path):
    fillers = (f"+155502{at:05},2025-01-04,9,,Cash Customer,{at} Quay,\n" for at in range(21))
    (path := tmp_path / "blacklist.csv").write_text(LINES + "".join(fillers))
    reading = Reading(identifiers=("email", "passport"), accept_input=("fields",))

    def answer(**given):
        return screen_files(Intake([], [path], reading), Applicant(**given)).answer

    whole = answer(identifiers={"email": "cy@b.example"}, device="356938035643809")
    assert whole.summary == "No line on the watchlist matches, by e-mail and handset."
    assert (whole.searched, whole.not_searched, whole.cautions) == (["email", "handset"], [], [])
    for given, reason in [
        ({"identifiers": {"passport": "X1234567"}}, "no line has one yet"),
        ({"identifiers": {"email": "a***@b.example"}}, "masked"),
        ({"name": "Ana Lee"}, "needs both"),
        ({"name": "Mr Cash Customer", "address": "3 Quay"}, "more than 20 lines"),
    ]:
        partial = answer(device="356938035643809", **given)
        [left_out] = partial.not_searched
        assert reason in left_out.reason and "no all-clear" in partial.summary
        with pytest.raises(InputError, match=reason):
            answer(**given)
    for slip in ("49015423237518", "490154203273518"):
        assert "no all-clear" in answer(device=slip).summary
    assert answer(name="Cash Customr", address="3 Quay").matches == []
    assert "owing 240.50" in answer(name="Ms Ana M. Lee", address="Flat 2, 1 Quay, Hull").summary
