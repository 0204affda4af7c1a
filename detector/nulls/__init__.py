"""Nulls: what turns a new line's matches into p-values. To add one, see `cohort.Null`."""

from collections.abc import Mapping

from detector.method import NullName
from detector.nulls import controls, textbook
from detector.nulls.cohort import Null

NULLS: Mapping[NullName, Null] = {
    "controls": controls.examine,
    **dict.fromkeys(textbook.FITS, textbook.examine),
}
