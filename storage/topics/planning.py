"""Steering the query planners. SQLite has no statistics on the store, and PostgreSQL's lag behind it."""

from typing import Any, TypeVar

from sqlalchemy import ColumnElement
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import ReturnTypeFromArgs

Value = TypeVar("Value")


class _Unindexed(ReturnTypeFromArgs[Any]):
    inherit_cache = True


def unindexed(column: ColumnElement[Value]) -> ColumnElement[Value]:
    """The column, but SQLite may not look rows up by it: its unary `+`.

    PostgreSQL gets the plain column, since it has no statistics on an expression and would misjudge the rows.
    """
    return _Unindexed(column)


def beside_ids(name: ColumnElement[str]) -> ColumnElement[str]:
    """For a test of rows that are found by their articles' ids: neither database may look them up by `name`.

    PostgreSQL takes a new model's or scheme's name for rare, and would walk all its rows for each article.
    """
    return name + ""


@compiles(_Unindexed)
def _plain(element: _Unindexed, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(element.clauses, **options)


@compiles(_Unindexed, "sqlite")
def _with_plus(element: _Unindexed, compiler: SQLCompiler, **options: Any) -> str:
    return f"+{compiler.process(element.clauses, **options)}"
