"""The group "interfaces" of run/bench:  python interfaces.py BUILD [PATTERN]

Times each feature whole, on a small and a large generated input, through the command, `mpirun`,
the library and Python. A dash marks an interface that lacks the feature.
"""

import lzma
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

import shallow

Options = dict[str, Any]
ROWS = {"small": 300, "large": 100_000}


@dataclass
class Feature:
    command: str
    data: str
    options: Options  # For `analyze`, `predict` and `slice`, those of the run that they read.
    words: str = ""


FEW = {"width": 48, "epochs": 3, "batch": 200}
FEATURES = {
    "defaults": Feature("train", "numbers.npz", {}),
    "words-and-gaps": Feature("train", "words.csv", {"missing": "mean", **FEW}),
    "xz": Feature("train", "words.csv.xz", {"missing": "mean", **FEW}),
    "sparse": Feature("train", "sparse.npz", FEW),
    "pca": Feature("train", "numbers.npz", {"pca": 10, **FEW}),
    "centered": Feature("train", "numbers.npz", {"centered": True, "output_scale": 4, **FEW}),
    "layer-rates": Feature("train", "numbers.npz", {"lr": 0, "lr_output": 0.05, **FEW}),
    "track": Feature("train", "numbers.npz", {"track": "norms,sharpness", **FEW}),
    **{
        name: Feature("train", "numbers.npz", {"optimizer": name, **FEW})
        for name in ("adamw", "svrg", "natural-gradient", "kfac", "polyak")
    },
    "optimum": Feature("optimum", "few-inputs.npz", {"weight_decay": 0.01, "gap": 1e-3}),
    "predict": Feature("predict", "words.csv", {"missing": "mean", **FEW}),
    "analyze": Feature("analyze", "numbers.npz", FEW, "gradient,hessian,fisher,density,pl"),
    "optimality": Feature("analyze", "few-inputs.npz", {"weight_decay": 0.01, **FEW}, "optimality"),
    "slice": Feature("slice", "numbers.npz", {"save_every": 1_000_000, **FEW}),
}


def write_inputs(rows: int) -> None:
    random = np.random.default_rng(7)
    x = random.normal(size=(rows, 90))
    y = (np.tanh(x @ random.normal(size=(90, 12)) / 9) @ random.normal(size=(12, 6))).argmax(1)
    np.savez("numbers.npz", X=5 + 3 * x, y=y)
    few = x[: rows // 20 + 60, :3]
    np.savez("few-inputs.npz", X=few, y=np.abs(few[:, 0]) - few[:, 1] * few[:, 2])
    words = scipy.sparse.random_array((rows, 30_000), density=1e-3, format="csr", rng=random)
    parts = {f"X.{name}": getattr(words, name) for name in ("data", "indices", "indptr", "shape")}
    np.savez("sparse.npz", y=y, **parts)
    cells = np.char.mod("%.5g", x[:, :25])
    cells[random.random(cells.shape) < 0.02] = ""
    towns = np.char.mod("town %d", random.integers(0, 20, (rows, 3)))
    header = ",".join([*(f"x{j}" for j in range(28)), "label"])
    lines = map(",".join, np.column_stack([cells, towns, np.char.mod("kind %d", y)]))
    text = "\n".join([header, *lines, ""])
    Path("words.csv").write_text(text)
    Path("words.csv.xz").write_bytes(lzma.compress(text.encode(), preset=1))


def flags(options: Options) -> list[str]:
    names = {f"--{name.replace('_', '-')}": value for name, value in options.items()}
    return [name if value is True else f"{name}={value}" for name, value in names.items()]


def run(*words: str | Path) -> None:
    subprocess.run(words, check=True, stdin=subprocess.DEVNULL, capture_output=True)


def seconds(work: Callable[[], object] | None) -> str:
    if work is None:
        return "-"
    shutil.rmtree("out", ignore_errors=True)
    begin = time.perf_counter()
    work()  # Once, since a process remembers its proofs.
    return f"{time.perf_counter() - begin:.3f}"


def in_python(feature: Feature) -> Callable[[], object] | None:
    if feature.command == "analyze":
        return lambda: shallow.load("run").analyze(measure=feature.words)
    if feature.command == "predict":
        return lambda: shallow.load("run").predict(feature.data)
    if feature.command == "slice":
        return None
    solve = getattr(shallow, feature.command)
    if not feature.data.endswith(".npz") or feature.data == "sparse.npz":
        return lambda: solve(data=feature.data, **feature.options)
    arrays = dict(np.load(feature.data))
    return lambda: solve(**arrays, **feature.options)


def times(build: Path, feature: Feature) -> list[str]:
    trainer = build / "trainer"
    solves = feature.command in ("train", "optimum")
    solving = [feature.command if solves else "train", *flags(feature.options)]
    solving.append(f"--data={feature.data}")
    shutil.rmtree("run", ignore_errors=True)
    run(trainer, *solving, "--out=run")
    words = {
        "analyze": ["analyze", "run", f"--measure={feature.words}"],
        "predict": ["predict", "run", f"--data={feature.data}", "--out=out/labels.csv"],
        "slice": ["slice", "run@0", "run", "--out=out"],
    }.get(feature.command, [*solving, "--out=out"])
    in_library = solves and "track" not in feature.options
    return [
        seconds(lambda: run(trainer, *words)),
        seconds(lambda: run("mpirun", "-n", "2", trainer, *words)),
        seconds((lambda: run(build / "library_peer", "again", "run")) if in_library else None),
        seconds(in_python(feature)),
    ]


def main(build: str, pattern: str = "") -> None:
    line = "{:18}{:7}{:>9}{:>13}{:>9}{:>9}".format
    print(line("feature", "input", "trainer", "mpirun -n 2", "library", "Python"))
    for size, rows in ROWS.items():
        write_inputs(rows)
        for name, feature in FEATURES.items():
            if re.search(pattern, name):
                print(line(name, size, *times(Path(build), feature)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
