"""The settings that `check` would suggest, as the text of a callprint.toml."""

import re
from ast import literal_eval
from collections.abc import Iterable

from callprint.settings.sources import as_toml, is_secret, model_from_flags, outer_name
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_ingest.parsing.reading import Reading

# A flag, and perhaps the value that mends the finding. Quoted records are passed over whole.
_QUOTED = r"""'(?:[^'\\\n]|\\[^\n])*'|"(?:[^"\\\n]|\\[^\n])*\""""
_REMEDY = re.compile(rf"(?<!\w)(?:{_QUOTED})|--([a-z-]+)(?: ({_QUOTED}))?")
_REASONS = ("watch_reasons", "unwatched_reasons")


def suggested(messages: Iterable[str], method: Method, reading: Reading) -> str:
    """Write a settings file with the user's settings and those that the messages recommend.

    A setting that a message names with no value becomes a comment.
    """
    usable = {name for name, info in Reading.model_fields.items() if not is_secret(info)}
    values = reading.model_dump(mode="json", exclude_defaults=True, include=usable)
    open_questions = set()
    for flag, quoted in (found for message in messages for found in _REMEDY.findall(message)):
        name = flag.replace("-", "_")
        try:
            if name in usable and quoted:
                one = model_from_flags(Reading, {name: literal_eval(quoted)})
                value = one.model_dump(mode="json")[name]
                values[name] = values.get(name, {}) | value if isinstance(value, dict) else value
            elif name in (*usable, *_REASONS):
                open_questions.add(name)
        except (InputError, SyntaxError, ValueError):
            open_questions.add(name)
    present = reading.model_dump(mode="json", include=usable) | method.model_dump(mode="json")
    values |= method.model_dump(mode="json", exclude_defaults=True)
    lines = [f"{outer_name(name)} = {as_toml(value)}" for name, value in values.items()]
    for name in sorted(open_questions - values.keys()):
        lines.append(f"# {name} = {as_toml(present[name])}  # for you to choose: see the findings")
    return "".join(f"{line}\n" for line in lines)
