"""How a solve ended."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Result:
    """How a solve ended. For several right-hand sides, it tells of the worst."""

    converged: bool
    iterations: int
    residual_norm: float
    """The norm of b - A x, for the x that was returned."""
    relative_residual: float
    reason: str
    advice: str
    """If it did not converge: what was seen and what to try."""
    columns: tuple["Result", ...] = dataclasses.field(default=(), repr=False)
    """One for each column, if b has two dimensions."""


def joined(columns: list[Result]) -> Result:
    worst = max(columns, key=lambda each: (not each.converged, each.relative_residual))
    most = max(each.iterations for each in columns)
    return dataclasses.replace(worst, iterations=most, columns=tuple(columns))
