"""Says what a call of a model came to, and whether two calls came to the same."""

import dataclasses

import numpy as np

from awkward import Kind, Tensors

Outcome = Tensors | str
"""The outputs, or the message with which the model refused the inputs."""


@dataclasses.dataclass(frozen=True)
class Case:
    kind: Kind
    inputs: Tensors
    python: Outcome
    unsteadiness: Tensors
    """For each float of the outputs, how far it moves in Python when the inputs move by their last bits."""


@dataclasses.dataclass(frozen=True)
class Recording:
    cases: list[Case]
    independent_rows: bool


def largest_of_row(values: np.ndarray) -> np.ndarray:
    finite = np.where(np.isfinite(values), np.abs(values), 0)
    return finite.max(tuple(range(1, values.ndim)), keepdims=True, initial=0) if values.ndim > 1 else finite


def wrong_floats(expected: np.ndarray, actual: np.ndarray, unsteadiness: np.ndarray | float) -> np.ndarray:
    """A float may be off by a share of itself, and by a smaller share of its row, since sums cancel."""
    precision = np.finfo(expected.dtype)
    expected, actual = expected.astype(np.float64), actual.astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        rounding = min(2000 * precision.eps, 0.01) * (np.abs(expected) + largest_of_row(expected) / 20)
        close = np.isfinite(expected) & (np.abs(expected - actual) <= rounding + 4 * unsteadiness + precision.tiny)
    return ~(close | (expected == actual) | np.isnan(expected) & np.isnan(actual))


def summary(outcome: Outcome) -> str:
    if isinstance(outcome, str):
        return f"the error {outcome[:200]!r}"
    return ", ".join(f"{name} {value.dtype}{list(value.shape)}" for name, value in sorted(outcome.items()))


def with_same_overflows(case: Case, actual: Outcome) -> Outcome:
    """Returns what Python's outcome could as well have been.

    A sum of products that overflow in both directions is NaN or an infinity, depending on whether the build of TensorFlow
    fuses multiplying with adding. So where huge inputs give Python some NaNs, there may be more of them, but never fewer.
    """
    if case.kind.values != "huge" or summary(case.python) != summary(actual) or isinstance(actual, str):
        return case.python
    overflows = {name for name, values in case.python.items() if values.dtype.kind == "f" and np.isnan(values).any()}
    return {name: np.where(np.isnan(actual[name]), actual[name], values) if name in overflows else values for name, values in case.python.items()}


def difference(expected: Outcome, actual: Outcome, unsteadiness: Tensors) -> str | None:
    """Says how the outcomes differ. Any two errors are the same, since their words are not promised."""
    if isinstance(expected, str) and isinstance(actual, str):
        return None
    if summary(expected) != summary(actual):
        return f"{summary(actual)} in place of {summary(expected)}"
    for name, values in expected.items():
        leeway = unsteadiness.get(name, 0.0) if np.shape(unsteadiness.get(name)) == values.shape else 0.0
        wrong = wrong_floats(values, actual[name], leeway) if values.dtype.kind == "f" else np.asarray(values != actual[name])
        if wrong.any():
            first = tuple(np.argwhere(wrong)[0].tolist())
            return f"{name}{list(first)} is {actual[name][first]} in place of {values[first]} ({wrong.sum()} of {wrong.size} differ)"
    return None
