"""The variables that a method sees, as ROOT formulas of the user's own."""

from collections.abc import Sequence
from typing import Any

from suite.errors import DataError
from suite.methods.preparation import Imputer
from suite.methods.transforms import AffineTransform, Rescaling


def formulas_after(steps: Sequence[Any], names: Sequence[str]) -> list[str]:
    """What becomes of `names` in a booking's steps, for events that lack no value."""
    formulas = list(names)
    for step in steps:
        if isinstance(step, Imputer) and not step.flagged:
            continue
        if not isinstance(step, Rescaling | AffineTransform):
            raise DataError(
                "These cuts act on categories, filled-in values or a non-linear transform, which "
                "no selection string can express. Book them without, or apply the saved model."
            )
        centred = [
            f"(({formula}) - ({float(origin)}))"
            for formula, origin in zip(formulas, step.origin, strict=True)
        ]
        if isinstance(step, Rescaling):
            formulas = [f"{x} * {float(s)}" for x, s in zip(centred, step.scale, strict=True)]
        else:
            formulas = [
                " + ".join(f"{x} * ({float(c)})" for x, c in zip(centred, column, strict=True))
                for column in step.matrix.T
            ]
    return formulas
