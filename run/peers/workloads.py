"""The benchmark's table, and the program that times one peer on one of its workloads.

python workloads.py list
python workloads.py prepare DATA SCRATCH WORKLOAD    writes the trainer's files, prints its options
python workloads.py time DATA SCRATCH WORKLOAD PEER  prints seconds, and results to compare
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

import curvature
import methods
import patterns
import peers
import problems
import sparse
import through_python


@dataclass
class Workload:
    rivals: str
    how: str  # Which of run/bench's ways of running the trainer.
    options: str
    work: Callable[[str], peers.Work]
    files: dict[str, Callable[[], dict[str, problems.Array]]] = field(default_factory=dict)


def as_stored(theta: list[problems.Array]) -> dict[str, problems.Array]:
    return {"W": theta[0].T, "V": np.atleast_2d(theta[1].T)}


def on_images(
    folder: Path, count: int, width: int, dtype: type, sides: tuple[str, str], options: str,
    work: Callable[..., peers.Work],
) -> Workload:  # fmt: skip
    inputs = 3072 if "cifar" in folder.name else 784
    theta = problems.start(inputs, width, 10, dtype)
    options += f" --data {folder} --limit {count} --width {width} --no-bias --init init.npz"
    return Workload(
        *sides,
        f"{options} --precision {np.dtype(dtype).name}",
        lambda peer: work(peer, *problems.images(folder, count, dtype), theta),
        {"init.npz": lambda: as_stored(theta)},
    )


def sgd(
    folder: Path, count: int, width: int, batch: int, dtype: type = np.float32,
    activation: str = "relu", rivals: str = "jax torch",
) -> Workload:  # fmt: skip
    options = f"--lr 0.01 --batch {batch} --steps {count // batch} --activation {activation}"
    return on_images(
        folder, count, width, dtype, (rivals, "train"), options,
        lambda peer, x, y, theta: peers.sgd(peer, x, y, theta, batch, activation),
    )  # fmt: skip


def gaussian(rows: int, inputs: int, width: int, classes: int, batch: int) -> Workload:
    x, y = problems.gaussian(rows, inputs, classes)
    theta = problems.start(inputs, width, classes, np.float32)
    return Workload(
        "jax torch",
        "train",
        f"--data data.npz --init init.npz --width {width} --no-bias --batch {batch} "
        f"--steps {rows // batch} --precision float32 --loss cross-entropy "
        "--lr 0.01 --scale none",
        lambda peer: peers.sgd(peer, x, y, theta, batch, "relu"),
        {"data.npz": lambda: {"X": x, "y": y}, "init.npz": lambda: as_stored(theta)},  # type: ignore[dict-item]
    )


def text() -> Workload:
    options = (
        f"--data data.npz --width {sparse.WIDTH} --no-bias --batch {sparse.BATCH} --epochs 1 "
        "--optimizer sgd --lr 0.1 --sampling ordered --loss cross-entropy --precision float32 "
        "--scale none"
    )
    return Workload("torch", "train", options, sparse.epoch, {"data.npz": sparse.text})


def wide() -> Workload:
    x, y, theta = problems.sphere(1000, 1000, 2000)
    return Workload(
        "jax numpy",
        "train",
        "--data data.npz --init init.npz --model two-layer --width 2000 --reduction sum "
        "--optimizer sgd --lr 0.005 --batch full --steps 100 --scale none",
        lambda peer: peers.wide(peer, x, y, theta),
        {"data.npz": lambda: {"X": x, "y": y}, "init.npz": lambda: as_stored(theta)},
    )


def tiny(runs: int) -> Workload:
    x, y = problems.two_gaussians()
    return Workload(
        "jax",
        "train" if runs == 1 else "study",
        "--data data.npz --model two-activation --bias --width 2 --activation sigmoid "
        "--init uniform --lr 0.001 --batch 8 --sampling replacement --steps 40000 --loss l2 "
        "--scale none",
        lambda peer: peers.tiny(peer, x, y, runs),
        {"data.npz": lambda: {"X": x, "y": y}},
    )


def whole_command(mnist: Path) -> Workload:
    def script() -> None:
        train, test = (
            problems.images(mnist, 60_000, np.float32, split) for split in ("train", "t10k")
        )
        peers.ten_epochs(train, test)

    options = f"--data {mnist} --width 256 --no-bias --lr 0.2 --epochs 10 --precision float32"
    return Workload("jax", "whole", options, lambda _peer: script)


def optimum(rows: int, inputs: int, gap: float, sides: tuple[str, str]) -> Workload:
    x, y = patterns.diabetes(rows, inputs)
    return Workload(
        *sides,
        f"optimum --data data.npz --scale none --weight-decay 0.01 --gap {gap}",
        lambda _peer: patterns.optimum(x, y, 0.01),
        {"data.npz": lambda: {"X": x, "y": y}},
    )


def method(mnist: Path, name: str, epochs: int, dtype: type) -> Workload:
    options = f"--optimizer {name} {methods.METHODS[name][1]} --sampling ordered --epochs {epochs}"
    work = partial(methods.steps, name, epochs)
    return on_images(mnist, 100 * methods.BATCH, 128, dtype, ("torch", "train"), options, work)


def in_python(mnist: Path, work: Callable[..., peers.Work]) -> Workload:
    theta = problems.start(784, 256, 10, np.float64)
    return Workload(
        "library torch",
        "python",
        f"{work.__name__} {mnist}",
        lambda peer: work(peer, mnist, theta),
        {"init.npz": lambda: as_stored(theta)},
    )


def table(data: Path) -> dict[str, dict[str, Callable[[], Workload]]]:
    """The headline workloads, others that nothing was tuned to, and the proven optimum."""
    mnist, cifar = data / "mnist", next(data.glob("cifar10*"), data / "cifar10")
    fashion = Path("/usr/share/datasets/fashion-mnist")
    three = "jax torch sklearn"
    tanh = "--activation tanh"
    headline: dict[str, Callable[[], Workload]] = {
        "sgd-mnist-128": lambda: sgd(mnist, 60_000, 128, 64, rivals=three),
        "sgd-mnist-1024": lambda: sgd(mnist, 60_000, 1024, 256, rivals=three),
        "sgd-cifar-256": lambda: sgd(cifar, 10_000, 256, 128, rivals=three),
        "ranks-mnist-256": lambda: on_images(
            mnist,
            60_000,
            256,
            np.float32,
            ("torch-ddp", "ranks"),
            "--lr 0.01 --batch 1024 --epochs 1",
            peers.ranks,
        ),
        "armijo-mnist": lambda: on_images(
            mnist,
            10_000,
            256,
            np.float64,
            ("jax torch", "train"),
            f"{tanh} --optimizer armijo --steps 30",
            peers.armijo,
        ),
        "wide-two-layer": wide,
        "hessian-top5": lambda: on_images(
            mnist,
            10_000,
            128,
            np.float64,
            ("jax torch", "analyze"),
            f"{tanh} --steps 0",
            peers.hessian,
        ),
        "analyze-mnist": lambda: on_images(
            mnist, 10_000, 256, np.float64, ("torch", "curvature"), "--steps 0", curvature.analysis
        ),
        "tiny-sgd": lambda: tiny(1),
        "tiny-sweep": lambda: tiny(256),
        "whole-command": lambda: whole_command(mnist),
    }
    others: dict[str, Callable[[], Workload]] = {
        "fashion-256": lambda: sgd(fashion, 60_000, 256, 128),
        "width-7": lambda: sgd(mnist, 60_000, 7, 64),
        "width-100-float64": lambda: sgd(mnist, 60_000, 100, 100, np.float64),
        "width-1000-sigmoid": lambda: sgd(fashion, 20_000, 1000, 500, activation="sigmoid"),
        "width-8192": lambda: sgd(mnist, 10_000, 8192, 512),
        "batch-1": lambda: sgd(mnist, 5_000, 128, 1),
        "batch-16-softplus": lambda: sgd(fashion, 20_000, 300, 16, activation="softplus"),
        "batch-full": lambda: sgd(fashion, 60_000, 256, 60_000),
        "dense-100-classes": lambda: gaussian(50_000, 500, 512, 100, 256),
        "sparse-text": text,
        "dense-20-inputs": lambda: gaussian(200_000, 20, 64, 3, 32),
    }
    proofs: dict[str, Callable[[], Workload]] = {
        "optimum-80-rows": lambda: optimum(80, 2, 1e-7, ("cvxpy", "train")),
        "optimum-threads": lambda: optimum(442, 6, 1e-4, ("one-core", "train")),
        "optimum-ranks": lambda: optimum(442, 6, 1e-4, ("one-core", "ranks")),
    }
    python: dict[str, Callable[[], Workload]] = {
        "python-train": lambda: in_python(mnist, through_python.train),
        "python-gradients": lambda: in_python(mnist, through_python.gradients),
    }
    by_method: dict[str, Callable[[], Workload]] = {
        f"{name}-{bits}": partial(method, mnist, name, epochs, dtype)
        for name, epochs in (("adamw", 3), ("svrg", 3), ("natural-gradient", 1), ("kfac", 3))
        for bits, dtype in ((32, np.float32), (64, np.float64))
    }
    groups = {"python": python, "headline": headline, "others": others}
    return groups | {"optimum": proofs, "methods": by_method}


def main(action: str, data: str = ".", scratch: str = ".", name: str = "", peer: str = "") -> None:
    groups = table(Path(data))
    if action == "list":
        print(*groups.get(name, [name]))
        return
    workload = {key: make for group in groups.values() for key, make in group.items()}[name]()
    if action == "prepare":
        for file, arrays in workload.files.items():
            np.savez(Path(scratch) / file, **arrays())  # type: ignore[arg-type]
        print(workload.how, workload.rivals, workload.options, sep="\n")
        return
    work = workload.work(peer)
    begin = time.perf_counter()
    result = work()  # Leaves imports and compilation out of the figure.
    if workload.how == "whole":
        return
    seconds = [time.perf_counter() - begin] if peer == "cvxpy" else []  # It keeps nothing.
    for _ in range(0 if seconds else 3):
        begin = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - begin)
    print(np.median(seconds), *np.atleast_1d([] if result is None else result))


if __name__ == "__main__":
    main(*sys.argv[1:])
