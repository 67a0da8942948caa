"""Training, and its results."""

import io
import json
import os
import re
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._convert import Location, Vector, as_arrays, as_request, as_settings


class Run:
    """A run that is over, from `train`, `optimum` or `load`. Its attributes are its files."""

    summary: dict[str, Any]
    """summary.json. Its `status` tells whether the run diverged, stalled or collapsed."""
    options: dict[str, Any]
    """config.toml, with the defaults that the data decided."""
    log: dict[str, Vector]
    """The columns of log.csv, with NaN for an empty cell."""
    weights: dict[str, NDArray[np.floating]]
    """Those of W, V, b and c that the model has."""

    def __init__(self, record: _core.Record, arrays: _core.Arrays | None = None) -> None:
        self._record = record
        self._arrays = arrays
        files = record.files()
        self.summary = json.loads(files["summary.json"])
        config = tomllib.loads(files["config.toml"].decode())
        self.options = {name.replace("-", "_"): value for name, value in config.items()}
        self.log = record.log()
        with np.load(io.BytesIO(files["weights.npz"])) as stored:
            self.weights = {name: stored[name] for name in "WVbc" if name in stored}

    def __repr__(self) -> str:
        return "<Run: {status} at step {steps}, loss {loss}>".format_map(self.summary)

    def predict(self, X: Any) -> NDArray[Any]:
        """For each row of an array or a file: its label, or its targets in their own units."""
        _, labels, table = self._predictions(X)
        if not labels:
            return table[:, 0] if table.shape[1] == 1 else table
        if np.isnan(table[:, 0]).any():
            raise _core.InputError("a row that lacks a number has no label; see predict_table")
        return _as_numbers_if_so(labels)[table[:, 0].astype(int)]

    def predict_table(self, X: Any) -> dict[str, Vector]:
        """The columns of `trainer predict`. `label` is a place in `summary["label_map"]`."""
        columns, _, table = self._predictions(X)
        return dict(zip(columns, table.T, strict=True))

    def analyze(self, **options: Any) -> dict[str, Any]:
        """analysis.json at the last weights, as in `Problem.analyze`. `data` may have moved."""
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self._record.files().items():
                Path(folder, name).write_bytes(content)
            return json.loads(self._record.analyze(folder, self._arrays, as_settings(options)))

    def _predictions(self, X: Any) -> tuple[list[str], list[str], Vector]:
        if self.summary["status"] == "diverged":
            raise _core.InputError("the run diverged, so its last weights predict nothing")
        if isinstance(X, str | os.PathLike):
            return self._record.predict(None, os.fsencode(X))
        return self._record.predict(as_arrays(X=X), b"X")


def _as_numbers_if_so(labels: list[str]) -> NDArray[Any]:
    # int() and float() alone would also take words such as "1_2" and "inf".
    for kind, form in ((int, r"[+-]?\d+"), (float, r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")):
        if all(re.fullmatch(form, label, re.ASCII) for label in labels):
            return np.array([kind(label) for label in labels])
    return np.array(labels)


def train(X: Any = None, y: Any = None, **options: Any) -> Run:
    """Trains as `trainer train` does, on all ranks, and gives each of them the result.

    X has a row a sample, dense or sparse, and y its label or targets; or give `data=`. `test_data`
    may be a pair (X, y). Nothing is written unless `out` names a folder, which `resume=True` goes
    on from.
    """
    return _solve(_core.train, *as_request(X, y, options))


def optimum(X: Any = None, y: Any = None, **options: Any) -> Run:
    """The best ReLU network under `weight_decay`, as `trainer optimum` finds it, on all ranks.

    The summary has its `loss` and `width`, and a proven `lower_bound` for every width. Data, `out`
    and `resume` are as in `train`.
    """
    return _solve(_core.optimum, *as_request(X, y, options))


def _solve(
    solver: Callable[..., _core.Record], settings: dict[str, bytes], arrays: _core.Arrays | None
) -> Run:
    return Run(solver(settings, arrays), None if "out" in settings else arrays)


def load(folder: Location) -> Run:
    """The run in a folder, or STUDY/ID. Its method need not be registered."""
    return Run(_core.load(folder))
