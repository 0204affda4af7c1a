"""The decorator of the values that a closing makes by the hundred thousand."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value(cls: type[T]) -> type[T]:
    """Make a class a dataclass that mypy treats as frozen.

    Python does not enforce that, because a truly frozen dataclass is five times slower to create.
    """
    return dataclass(slots=True, unsafe_hash=True)(cls)
