"""The decorator of the values that a closing makes by the hundred thousand."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value(cls: type[T]) -> type[T]:
    """A dataclass that mypy holds to be frozen. One that Python does is made five times slower."""
    return dataclass(slots=True, unsafe_hash=True)(cls)
