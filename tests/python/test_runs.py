import io
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import shallow
from conftest import assert_same_weights, flags, trainer


@pytest.mark.parametrize(
    "options",
    [
        dict(width=8),
        dict(width=8, steps=20, centered=True, output_scale=3),
        dict(optimizer="armijo", steps=20, precision="float32", test_fraction=0.2),
    ],
)
def test_training_has_the_defaults_and_bits_of_trainer(table, options):
    run = shallow.train(*table, **options)
    assert os.listdir() == ["table.npz"]
    trainer("--data=table.npz", *flags(options), "--out=run")
    stored = shallow.load("run")
    assert_same_weights(run, stored)
    assert run.options | {"data": ""} == stored.options | {"data": ""}
    assert run.summary["data_hash"] == stored.summary["data_hash"]
    np.testing.assert_array_equal(run.log["loss"], stored.log["loss"])
    printed = np.loadtxt(io.StringIO(trainer("predict", "run", "--data=table.npz")), skiprows=1)
    np.testing.assert_array_equal(run.predict(table[0]), printed)
    assert run.analyze(measure="gradient")["loss"] == pytest.approx(run.summary["loss"], rel=1e-5)


@pytest.mark.parametrize("labels", [[3, 8], ["no", "sí"], ["1_1", "1_2"]])
def test_predictions_are_the_users_labels(table, labels):
    X = table[0]
    y = np.array(labels)[(X[:, 0] > 50).astype(int)]
    run = shallow.train(X, y, test_data=(X[:9], y[:9]), optimizer="lbfgs", steps=50)
    assert run.summary["test_accuracy"] == 1
    np.testing.assert_array_equal(run.predict(X), y, strict=True)
    assert list(run.predict_table(X)[f"probability_{labels[1]}"] > 0.5) == list(y == labels[1])


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_folder_keeps_its_arrays(table, form):
    X, y = form(table[0] / 100), table[1] / 100
    shallow.train(X, y, steps=5, out="run")
    trainer("--resume", "--steps=10", "--out=run")
    resumed = shallow.train(X, y, steps=20, out="run", resume=True)
    assert_same_weights(resumed, shallow.train(X, y, steps=20))
    with pytest.raises(shallow.InputError, match="data differs"):
        shallow.train(X, 2 * y, steps=30, out="run", resume=True)
    Path("mine").mkdir()
    Path("mine/data.npz").write_text("precious")
    with pytest.raises(shallow.InputError, match="already holds data.npz"):
        shallow.train(X, y, out="mine")


def test_the_optimum_is_that_of_trainer_and_bounds_training(table):
    X, y = table[0][:25, :2], table[1][:25]
    np.savez("small.npz", X=X, y=y)
    best = shallow.optimum(X, y, weight_decay=0.01)
    trainer("optimum", "--data=small.npz", "--weight-decay=0.01", "--out=stored")
    stored = shallow.load("stored")
    assert best.summary["status"] == "converged"
    assert best.summary["loss"] == pytest.approx(stored.summary["loss"], rel=1e-4)
    assert best.options.keys() == stored.options.keys()
    assert best.predict(X) == pytest.approx(stored.predict(X), abs=0.5)
    assert best.analyze(measure="gradient")["loss"] == pytest.approx(best.summary["loss"])

    shallow.optimum(X, y, weight_decay=0.01, steps=1, out="parts")
    assert_same_weights(best, shallow.optimum(steps=10**6, out="parts", resume=True))
    run = shallow.train(X, y, weight_decay=0.01, width=8)
    bound = run.analyze(measure="optimality")["optimality"]["lower_bound"]
    assert 0.99 * best.summary["loss"] < bound <= best.summary["loss"] < run.summary["loss"]


def test_an_option_that_a_call_does_not_use_is_refused(table):
    run = shallow.train(*table, width=3, steps=1)
    for call, message in [
        (lambda: shallow.optimum(*table, weight_decay=0.01, lr=0.1), "`lr` is for training"),
        (lambda: shallow.train(*table, gap=0.1), "`gap` is for the optimum"),
        (lambda: shallow.train(*table, nodes=10), "`nodes` is for the optimum"),
        (lambda: shallow.Problem(*table, lr=0.1), "`lr` is for a run"),
        (lambda: shallow.Problem(*table, batch=8), "`batch` is for a run"),
        (lambda: shallow.Problem(*table, track="pl"), "`track` is for a run"),
        (lambda: shallow.Problem(*table, out="folder"), "writes nothing"),
        (lambda: shallow.train(*table, checkpoint_every=5), "^`checkpoint_every` needs `out`"),
        (lambda: shallow.train(*table, save_every=5), "^`save_every` needs `out`"),
        (lambda: shallow.train(*table, encoding="latin1"), "`encoding` is for text files"),
        (lambda: run.analyze(data="table.npz"), "the run read arrays"),
    ]:
        with pytest.raises(shallow.InputError, match=message):
            call()


def test_messages_name_keywords_and_no_file_that_is_not_there(table):
    with pytest.raises(shallow.InputError, match='^`weight_decay` is "a --b-c", but'):
        shallow.train(*table, weight_decay="a --b-c")
    for options in [{}, {"out": "run"}]:
        with pytest.raises(shallow.InputError, match="and the array data is"):
            shallow.train(*table, target="price", **options)
    assert shallow.train(*table, steps=1).options["data"] == "the array data"


def test_analysis_refuses_arrays_that_changed(table):
    run = shallow.train(*table, width=3, steps=5)
    assert run.analyze(measure="gradient")["loss"] == pytest.approx(run.summary["loss"])
    table[0][0, 0] += 1
    with pytest.raises(shallow.InputError, match="data differs"):
        run.analyze(measure="gradient")


def signal_once_training(number, folder):
    """From a Python thread, which can run only if training has let go of the interpreter."""

    def send():
        while not Path(folder, "checkpoint.npz").exists():
            time.sleep(0.005)
        os.kill(os.getpid(), number)

    threading.Thread(target=send, daemon=True).start()


def test_signals_stop_a_run_and_reach_the_hosts_handlers(table):
    long = dict(max_time=60, checkpoint_every=0.01, activation="tanh")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal_once_training(signal.SIGINT, "first")
    with pytest.raises(KeyboardInterrupt):
        shallow.train(*table, out="first", **long)
    assert shallow.load("first").summary["status"] == "interrupted"

    seen = []
    signal.signal(signal.SIGUSR1, lambda number, _: seen.append(number))
    signal_once_training(signal.SIGUSR1, "second")
    with pytest.raises(InterruptedError, match="SIGUSR1"):
        shallow.train(*table, out="second", **long)
    assert seen == [signal.SIGUSR1]

    assert shallow.train(*table, steps=3).summary["status"] == "finished"
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_a_forked_child_can_train():
    script = """if True:
        import os, shallow
        def loss(): return shallow.train(samples=2000, width=256, steps=3).summary["loss"]
        first = loss()
        if os.fork() == 0:
            import signal; signal.alarm(60); os._exit(loss() != first)
        assert os.wait()[1] == 0"""
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
