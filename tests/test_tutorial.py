import re

from docs.transcripts import TUTORIAL, with_real_output

PAGE = TUTORIAL.read_text("utf-8")


def test_the_tutorial_shows_what_its_commands_print():
    assert with_real_output(PAGE) == PAGE, "run `python -m docs.transcripts`, and reread the page"


def test_the_line_that_it_explains_is_an_alert_and_a_planted_returner():
    [number] = re.findall(r"^\$ callprint explain (\S+)", PAGE, re.MULTILINE)
    [old] = set(re.findall(rf"alert +{re.escape(number)} +(\S+)", PAGE))
    assert f"\n{number},{old}\n" in PAGE
    assert f"\n{old},connected," in PAGE
