from click.testing import CliRunner

from callprint.cli import callprint


def test_help_shows_the_usual_settings_and_help_all_every_one():
    short, whole = (CliRunner().invoke(callprint, ["scan", f]).stdout for f in ("-h", "--help-all"))
    assert "--zone" in short and "--help-all" in short and "--half-life" not in short
    assert "--zone" in whole and "--half-life" in whole
