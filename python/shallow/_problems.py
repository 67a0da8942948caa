"""Objectives: their values, gradients and curvature."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Vector, as_request, as_settings
from ._messages import with_keywords

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator


class Objective:
    """A function h(θ) of the vector θ = [vec W, vec V, b, c], with the matrices by columns."""

    def __init__(self, function: _core.Function) -> None:
        self._function = function

    @property
    def size(self) -> int:
        """The number of trained parameters."""
        return self._function.size()

    def loss(self, theta: ArrayLike) -> float:
        """h(θ), with the penalty of `weight_decay`."""
        return self._function.value(theta)

    def loss_and_gradient(self, theta: ArrayLike) -> tuple[float, Vector]:
        """h(θ) and ∇h(θ), as `scipy.optimize.minimize(..., jac=True)` takes them."""
        return self._function.gradient(theta)

    def hessian(self, theta: ArrayLike) -> "LinearOperator":
        """∇²h at a copy of θ, known by its products."""
        return self._operator(_core.Curvature.hessian, theta)

    def gauss_newton(self, theta: ArrayLike) -> "LinearOperator":
        """The Gauss-Newton matrix at a copy of θ, without the penalty."""
        return self._operator(_core.Curvature.gauss_newton, theta)

    def empirical_fisher(self, theta: ArrayLike) -> "LinearOperator":
        """The empirical Fisher matrix at a copy of θ, without the penalty."""
        return self._operator(_core.Curvature.empirical_fisher, theta)

    def split(self, vector: Vector) -> dict[str, Vector]:
        """The trained arrays W, V, b and c within θ or a gradient, as views of it."""
        if vector.shape != (self.size,):
            raise _core.InputError(f"the shape is {vector.shape}, but must be ({self.size},)")
        return {
            name: vector[start : start + rows * columns].reshape(
                (rows, columns) if name.isupper() else -1, order="F"
            )
            for name, start, rows, columns in self._function.blocks()
        }

    def _operator(self, kind: _core.Curvature, theta: ArrayLike) -> "LinearOperator":
        from scipy.sparse.linalg import LinearOperator  # Slow to import, and often not needed.

        multiply = self._function.curvature(kind, theta)

        def product(x: Vector) -> Vector:
            return multiply(np.ravel(x))

        return LinearOperator((self.size, self.size), product, product, dtype=np.float64)


class Problem(Objective):
    """A network's loss on all its training rows, computed on the threads of this process.

    X has a row a sample, dense or sparse, and y its label or targets; or give `data=`. The options
    are those of `train` for data, model and computing, so inputs and targets are scaled unless
    `scale="none"`.
    """

    _function: _core.Problem

    def __init__(self, X: Any = None, y: Any = None, **options: Any) -> None:
        super().__init__(_core.Problem(*as_request(X, y, options)))

    @property
    def notes(self) -> list[str]:
        """What `trainer` would remark about the data."""
        return [with_keywords(note) for note in self._function.notes()]

    def start(self) -> Vector:
        """The θ from which `train` starts."""
        return self._function.start()

    def analyze(self, theta: ArrayLike, **options: Any) -> dict[str, Any]:
        """analysis.json at θ, with options of `trainer analyze` such as `measure` and `top`."""
        return json.loads(self._function.analyze(theta, as_settings(options)))
