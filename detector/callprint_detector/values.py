"""Decorators for the values that a closing makes and stores."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

from pydantic import ConfigDict, with_config

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value(cls: type[T]) -> type[T]:
    """Make a class a dataclass that mypy treats as frozen.

    Python does not enforce that, because a truly frozen dataclass is five times slower to create.
    """
    return dataclass(slots=True, unsafe_hash=True)(cls)


def stored_as(**names: str) -> Callable[[type[T]], type[T]]:
    """Give some of a dataclass's fields other names in the store's JSON.

    A field can then be renamed in the code with no change to the store's format.
    """
    config = ConfigDict(alias_generator=lambda name: names.get(name, name), serialize_by_alias=True)
    return with_config(config)
