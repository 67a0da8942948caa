"""What `analyze --measure hessian,density,fisher` finds, in PyTorch, for ReLU and cross-entropy.

The products are written out on a cached forward pass, which is faster than autograd's. Budgets,
tolerances, precisions and closed forms are the trainer's; only its look for repeats is left out.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from peers import Work
from problems import Array, Labels

KINDS = ("hessian", "gauss_newton", "empirical_fisher")
DENSITY_STEPS = 60


class Curvature:
    def __init__(self, x: Any, y: Any, w: Any, v: Any) -> None:
        import torch

        self.x, self.w, self.v = x, w, v
        self.a = torch.relu(x @ w)
        self.slope = (self.a > 0).to(x.dtype)
        self.pi = torch.softmax(self.a @ v, 1)
        self.delta = self.pi - torch.nn.functional.one_hot(y, v.shape[1])

    def bend(self, do: Any) -> Any:
        return self.pi * (do - (self.pi * do).sum(1, keepdim=True))

    def times(self, kind: str, direction: Any) -> Any:
        import torch

        dw, dv = direction.to(self.x.dtype).split([self.w.numel(), self.v.numel()])
        dw, dv = dw.view_as(self.w), dv.view_as(self.v)
        da = (self.x @ dw).mul_(self.slope)
        do = da @ self.v + self.a @ dv
        if kind == "empirical_fisher":
            back = self.delta * (self.delta * do).sum(1, keepdim=True)
        else:
            back = self.bend(do)
        du, of_v = back @ self.v.T, self.a.T @ back
        if kind == "hessian":
            du.addmm_(self.delta, dv.T)
            of_v.addmm_(da.T, self.delta)
        of_w = self.x.T @ du.mul_(self.slope)
        return torch.cat([of_w.ravel(), of_v.ravel()]).double() / len(self.x)

    def w_block(self, dw: Any) -> Any:
        back = self.bend((self.x @ dw.to(self.w).view_as(self.w)).mul_(self.slope) @ self.v)
        return (self.x.T @ (back @ self.v.T).mul_(self.slope)).ravel().double() / len(self.x)

    def v_block(self, dv: Any) -> Any:
        back = self.bend(self.a @ dv.to(self.v).view_as(self.v))
        return (self.a.T @ back).ravel().double() / len(self.x)

    def closed_forms(self) -> tuple[float, float, float]:
        """The traces of Gauss-Newton and of the empirical Fisher, and the bound on the first."""
        import torch

        def squares(rows: Any) -> Any:
            return rows.square().sum(1)

        x2, a2 = squares(self.x), squares(self.a)
        columns = self.slope @ self.v.square()
        of_b = (self.pi * columns).sum(1) - squares(self.pi @ self.v.T * self.slope)
        of_m = 1 - squares(self.pi)
        fisher = x2 * squares(self.delta @ self.v.T * self.slope) + a2 * squares(self.delta)
        output = of_m.minimum(self.pi.amax(1))
        hidden = of_b.minimum(output * torch.linalg.matrix_norm(self.v, 2) ** 2)
        bound = sum(
            float(torch.linalg.eigvalsh(inputs.T * beta @ inputs)[-1]) / len(self.x)
            for inputs, beta in ((self.x, hidden), (self.a, output))
        )
        return float((x2 * of_b + a2 * of_m).mean()), float(fisher.mean()), bound


def lanczos(
    times: Callable[[Any], Any], size: int, least: int, most: int, top: int = 0, bottom: int = 0
) -> Any:
    """The Ritz vectors at each end, once they have converged. No restart slows that down."""
    import torch
    from scipy.linalg import eigh_tridiagonal

    basis = torch.empty(most + 1, size, dtype=torch.float64)
    basis[0] = torch.nn.functional.normalize(torch.randn(size, dtype=torch.float64), dim=0)
    alpha: list[float] = []
    beta: list[float] = []
    for j in range(most):
        w = times(basis[j])
        alpha.append(float(w @ basis[j]))
        w -= alpha[-1] * basis[j] + (beta[-1] * basis[j - 1] if j else 0)
        if top or j % 6 >= 4:  # A density needs only two clean vectors now and then.
            w -= (basis[: j + 1] @ w) @ basis[: j + 1]
        beta.append(float(w.norm()))
        basis[j + 1] = w / beta[-1]
        if j + 1 < least:
            continue
        values, vectors = eigh_tridiagonal(alpha, beta[:-1])
        accuracy = 1e-8 * np.maximum(abs(values), abs(values).max() / 1000)
        settled = beta[-1] * abs(vectors[-1]) <= accuracy
        if settled[:bottom].all() and settled[::-1][:top].all():
            break
    wanted = [*range(bottom), *range(len(alpha) - top, len(alpha))]
    return torch.tensor(vectors[:, wanted].T) @ basis[: len(alpha)]


def refined(times: Callable[[Any], Any], vectors: Any) -> Array:
    """The Ritz values on these vectors' span, in descending order."""
    import torch

    images = torch.stack([times(vector) for vector in vectors])
    return np.asarray(np.linalg.eigvalsh((images @ vectors.T).numpy())[::-1])


def analysis(_peer: str, x: Array, y: Labels, theta: list[Array]) -> Work:
    import torch

    arrays, labels = [torch.tensor(array) for array in (x, *theta)], torch.tensor(y)
    size = theta[0].size + theta[1].size

    def work() -> list[float]:
        torch.manual_seed(0)
        fine = Curvature(arrays[0], labels, *arrays[1:])
        rough = Curvature(arrays[0].float(), labels, *(array.float() for array in arrays[1:]))
        ends = []
        for kind, most, bottom in zip(KINDS, (300, 100, 100), (5, 0, 0), strict=True):
            found = lanczos(partial(rough.times, kind), size, DENSITY_STEPS, most, 5, bottom)
            ends.append(refined(partial(fine.times, kind), found))
        for block, array in zip((Curvature.w_block, Curvature.v_block), theta, strict=True):
            refined(partial(block, fine), lanczos(partial(block, rough), array.size, 2, 60, 1))
        for _ in range(3):
            lanczos(partial(rough.times, KINDS[0]), size, DENSITY_STEPS, DENSITY_STEPS)
        squares = torch.zeros(3, dtype=torch.float64)
        for _ in range(30):
            z = torch.randint(2, (size,)) * 2 - 1
            h, g, f = (rough.times(kind, z) for kind in KINDS)
            squares += torch.stack([h @ h, (h - g) @ (h - g), (h - f) @ (h - f)])
        return [*(values[0] for values in ends), *fine.closed_forms()]

    return work
