"""Results as lists of typed rows that also turn into Arrow tables."""

from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from datetime import date, datetime
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin, get_type_hints

from rubrika.errors import RubrikaError

if TYPE_CHECKING:
    import pyarrow

Row = TypeVar("Row")


class Rows(list[Row]):
    """A list of dataclasses."""

    def __init__(self, rows: Iterable[Row], kind: type[Row] | None = None) -> None:
        # `dataclasses.asdict` makes one from the rows alone.
        super().__init__(rows)
        self.kind = kind

    def to_arrow(self) -> "pyarrow.Table":
        """Its columns have the fields' types, even where there is no row or no value."""
        import pyarrow

        schema = pyarrow.schema(list(_arrow_type(self.kind)))
        return pyarrow.Table.from_pylist([asdict(row) for row in self], schema)  # type: ignore[call-overload]


class Table(list[Any]):
    """The result of `sql`: a list of named tuples."""

    def __init__(self, columns: list[str], rows: Iterable[Any]) -> None:
        super().__init__(rows)
        self.columns = columns

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        arrays = []
        for n, name in enumerate(self.columns):
            try:
                arrays.append(pyarrow.array([row[n] for row in self]))
            except pyarrow.ArrowException as error:
                raise RubrikaError(f"the column {name} has no single type ({error}); CAST it") from error
        return pyarrow.table(arrays, names=self.columns)


def _arrow_type(kind: Any) -> "pyarrow.DataType":
    import pyarrow as pa

    if is_dataclass(kind):
        return pa.struct({name: _arrow_type(hint) for name, hint in get_type_hints(kind).items()})
    if get_origin(kind) in (UnionType, list, tuple):
        inner = _arrow_type(next(part for part in get_args(kind) if part is not NoneType))
        return inner if get_origin(kind) is UnionType else pa.list_(inner)
    plain = {int: pa.int64(), float: pa.float64(), str: pa.string(), date: pa.date32()}
    return pa.timestamp("us", "UTC") if kind is datetime else plain[kind]
