"""Results as pandas, Polars and Arrow tables."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from types import NoneType, UnionType
from typing import Any, Generic, Literal, TypeVar, Union, get_args, get_origin

import polars as pl
import pyarrow as pa
from pydantic import BaseModel

_Row = TypeVar("_Row", bound=BaseModel)
_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    Decimal: pa.float64(),
    str: pa.string(),
    date: pa.date32(),
    datetime: pa.timestamp("us", "UTC"),
}


class Records(list[_Row], Generic[_Row]):
    """A list that converts to a table, with a column for each field even if it is empty."""

    def __init__(self, kind: type[_Row], rows: Iterable[_Row]) -> None:
        super().__init__(rows)
        self._kind = kind

    def to_arrow(self) -> pa.Table:
        """Return the records as an Arrow table.

        Tuples become lists, models become structs, and amounts become floats.
        """
        return pa.Table.from_pylist(list(map(_plain, self)), pa.schema(_type(self._kind)))

    def to_polars(self) -> pl.DataFrame:
        """Return the records as a Polars table, with the columns of `to_arrow`."""
        return pl.DataFrame(self.to_arrow())

    def to_pandas(self) -> Any:
        """Return the records as a pandas table, with the columns of `to_arrow`. It needs pandas."""
        return self.to_arrow().to_pandas()


def _type(annotation: Any) -> pa.DataType:
    shape, inner = get_origin(annotation), get_args(annotation)
    if shape in (Union, UnionType):
        return _type(next(one for one in inner if one is not NoneType))
    if shape is Literal:
        return _type(type(inner[0]))
    if shape is tuple:
        return pa.list_(_type(inner[0]))
    if issubclass(annotation, BaseModel):
        return pa.struct({name: _type(f.annotation) for name, f in annotation.model_fields.items()})
    return _TYPES[annotation]


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return {name: _plain(inner) for name, inner in value}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return float(value) if isinstance(value, Decimal) else value
