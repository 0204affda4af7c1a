"""The ways in which records say that a value is absent, or that a party is nobody."""

import re
import unicodedata

# How databases and data frames export a null.
NULLS = frozenset({"", "-", "#n/a", "<na>", "\\n", "n/a", "na", "nan", "none", "null"})

# Zeros and nines, a handset's codes -1 to -9, and ANONYMOUS, RESTRICTED, BLOCKED, UNKNOWN and
# UNAVAILABLE on a keypad.
WITHHELD_DIGITS = re.compile(
    r"(?:-[1-9]|\+?(?:0+|9{10,}|10{10}|266696687|7378742833|2562533|8656696|86282452253))"
)
_WORDS = (
    r"anon(?:ym(?:e|er|ous|t|us)?|im[oa]|iem)?|priv(?:e|at[eo]?|ater|ado)|restri(?:cted|ngido|to)"
    r"|un(?:available|known|defined|disclosed|identified|listed|bekannt(?:er?)?|terdr(?:u|ue)ckte?)"
    r"|withheld|blocked|hidden|masked|suppressed|confidential|payphone|inconnu|masque|oculto"
    r"|descon(?:ocido|hecido)|sconosciuto|nascosto|riservato|onbekend|nieznany|zastrzezony"
    r"|okant|dolt|ukendt|ukjent|skjult|tuntematon|gizli|bilinmeyen|скрыт(?:ыи)?|неизвест(?:ен|ныи|но)"
    r"|非通知(?:設定)?|未知|匿名|私人|notavailable|notprovided|outofarea|null|none|nil"
    r"|no(?:callerid|cli|id|number)"
)
_FILLER = r"(?:caller|call|cli|id|name|number|numero|nummer|rufnummer|anrufer|appel|номер|号码)*"
PHRASE = re.compile(f"{_FILLER}(?:(?:{_WORDS}){_FILLER})+")
# What clerks and programs put where an id is missing, without case or punctuation.
FILLED_IN = (
    "0*|9{4,}|1{6,}|x{3,}|0?12345678(?:90?)?|tb[acd]|dummy|default|missing|blank|empty|test|pending"
    "|un(?:k|known|available|defined|assigned|specified)|no(?:account|data|value|imei)|na|nd"
    "|not(?:set|applicable|available|known|given)|anonymous|withheld|restricted|private"
)
_NAME = re.compile(
    r"(?![0-9a-fA-F]{6,}$)(?=(?:.*[^\W\d]){2})[\w &.'!-]{2,11}"
    r"|[^\W\d]+(?:[ .&-]+[^\W\d]+){1,2}|O2"
)
_WHOLE = re.compile(r"\d+[.,]0{1,2}|\d{4,}\.0+|\d{1,3}(?:,\d{3})+(?:\.0{1,2})?", re.ASCII)
_LOST_DIGITS = re.compile(r"^\+?\d(?:[.,]\d+e[+-]?|e\+)\d{1,3}$|[*#•]{2}|(?:^|[\d -])x{4}", re.I)


def is_withheld(text: str) -> bool:
    """Tell whether text is a null, or says in words that there is no number: "<Private Caller>"."""
    if text.lower() in NULLS:
        return True
    # Without spaces, punctuation and accents.
    bare = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
    return bool(PHRASE.fullmatch(bare) or re.fullmatch(r"[-*?#_.]+|[xX]{4,}", text))


def is_senders_name(party: str) -> bool:
    """Tell whether a party looks like the name on a bank's texts, and not like a hash or an id."""
    return len(party) <= 20 and bool(_NAME.fullmatch(party)) and sum(map(str.isdigit, party)) < 3


def is_placeholder(text: str) -> bool:
    """Tell whether text stands where an id is missing: "UNKNOWN", "0", "999-99-9999", "TBD"."""
    bare = "".join(filter(str.isalnum, text.casefold()))
    return is_withheld(text) or text == "-1" or bool(re.fullmatch(FILLED_IN, bare))


def plain_id(written: str) -> str | None:
    """Strip from an id what a spreadsheet or a column of floats added to it.

    Returns None for a placeholder, and for an id that has been rounded or masked, since strangers
    would share those.
    """
    text = written.strip(" \t\0'\"=")
    if _WHOLE.fullmatch(text):
        text = re.sub(r"[.,]0{1,2}$|\.0{4,}$|(?<=\d{4})\.0+$|\D", "", text)
    return None if is_placeholder(text) or _LOST_DIGITS.search(text) else text
