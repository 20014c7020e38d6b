"""The classifiers. A new one is a module with a `Method` and its `Scorer`, and a line in METHODS."""

from dataclasses import fields
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from rubrika.errors import UsageError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from scipy.sparse import csr_array

    from rubrika.classify.features import Recipe

# By name, so that a command can list them without loading NumPy.
METHODS = {
    "nb": "rubrika.classify.methods.naive_bayes:NaiveBayes",
    "tr": "rubrika.classify.methods.triggers:Triggers",
    "linear": "rubrika.classify.methods.linear:Linear",
}


class Scorer(Protocol):
    """What a method learns: a dataclass whose fields are all arrays."""

    def scores(self, articles: "csr_array") -> "NDArray[np.float32]":
        """A finite score for each article and topic, higher for a better fit."""

    def evidence(self, article: "csr_array", topic: int) -> dict[tuple[int, ...], float]:
        """What each column of one article, or each pair of columns, does for the topic."""


class Method(Protocol):
    """A dataclass whose fields are the method's settings, each with a default that JSON can hold."""

    @property
    def learnt(self) -> type[Scorer]: ...

    @property
    def recipe(self) -> "Recipe": ...

    def fit(self, articles: "csr_array", members: "csr_array") -> Scorer:
        """`members` has a row of ones for each topic. Articles in no topic are held out: ignore them."""


def method_named(name: str, **settings: Any) -> Method:
    if name not in METHODS:
        raise UsageError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    method = resolve_name(METHODS[name])
    known = [field.name for field in fields(method)]
    if unknown := sorted(set(settings) - set(known)):
        raise UsageError(f"The method {name} has no setting {unknown[0]}. It has: {', '.join(known)}.")
    return method(**settings)
