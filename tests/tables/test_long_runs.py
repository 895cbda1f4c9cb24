import os
import signal
import socket
import subprocess
import sys
import time
import zlib
from fractions import Fraction
from functools import partial

import psutil
import pytest

import derive
from derive.api import table as table_api
from derive.api.table_cells import cell
from derive.tables import cluster

GRID = {"n": [9], "k": "1:8"}


class Stop(Exception):
    pass


def cut_short(problem, output, after, **options):
    def progress(done, total):
        if done == after:
            raise Stop

    with pytest.raises(Stop):
        derive.table(problem, GRID, output=output, workers=1, progress=progress, **options)


def reused(problem, output, **options):
    """Finishes the table, and says how many of its cells were finished already."""
    counts = []
    derive.table(problem, GRID, output=output, progress=lambda done, total: counts.append(done), **options)
    return counts[0]


def wait_for(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    pytest.fail("the wait never ended")


def test_a_run_resumes_past_a_torn_and_a_damaged_line(coin, tmp_path):
    problem, output = derive.Problem.load(coin), tmp_path / "table.csv"
    output.write_text("an earlier table")
    cut_short(problem, output, after=5)
    assert output.read_text() == "an earlier table"
    (journal,) = tmp_path.glob("*.partial")
    journal.write_bytes(journal.read_bytes().replace(b'"value":"0.', b'"value":"9.', 1)[:-20])
    assert reused(problem, output) == 3
    assert output.read_text() == derive.table(problem, GRID).csv()
    assert {path.name for path in tmp_path.iterdir()} == {"coin.toml", "table.csv"}


def test_another_problem_or_precision_neither_reuses_nor_destroys_cells(coin, tmp_path):
    problem, output = derive.Problem.load(coin), tmp_path / "table.csv"
    cut_short(problem, output, after=4)
    assert reused(problem, output, digits=31) == 0
    assert reused(problem, output, engine="mpmath") == 0
    assert reused(derive.Problem.load(coin, prior="p ~ Beta(2, 1)"), output) == 0
    assert reused(problem, output) == 4


HEADER = (
    '{"format":"derive unfinished table","version":1,"problem":{"ask":["mean(t)"],"prior":["t ~ Uniform(0, c)"]},'
    '"varied":["c"],"digits":3,"engine":"arb"}'
)
ROW = '{"at":{"c":"1"},"answers":[{"ask":"mean(t)","exact":"1/2","value":"0.500","status":"exact","notes":["kept"]}]}'


def resume_from(folder, *records):
    lines = (f"\n{zlib.crc32(record.encode()):08x} {record}" for record in records)
    (folder / "t.csv.59935f834c3b.partial").write_text("".join(lines))
    problem = derive.Problem(prior="t ~ Uniform(0, c)", ask="mean(t)")
    return derive.table(problem, "c = 1, 2", digits=3, output=folder / "t.csv")


def test_version_one_of_the_stored_format_stays_readable(tmp_path):
    assert resume_from(tmp_path, HEADER, ROW).csv().splitlines()[1:] == ["1,0.500,exact,kept", "2,1.00,exact,"]


@pytest.mark.parametrize(
    ("old", "new", "cause"), [('"version":1', '"version":2', "later release"), ('"digits":3', '"digits":4', "another")]
)
def test_a_stored_table_that_does_not_fit_is_left_alone(tmp_path, old, new, cause):
    with pytest.raises(derive.InputError, match=cause):
        resume_from(tmp_path, HEADER.replace(old, new), ROW)
    assert ROW in next(tmp_path.glob("*.partial")).read_text()


def troubled_cell(job, point):
    if point[1] == "2":
        signal.pause()
    if point[1] == "4":
        os.kill(os.getpid(), signal.SIGKILL)
    return 1 / 0 if point[1] == "6" else cell(job, point)


def test_a_cell_that_hangs_or_crashes_is_marked_and_is_alone_tried_again(coin, tmp_path, monkeypatch):
    problem, output = derive.Problem.load(coin), tmp_path / "table.csv"
    with monkeypatch.context() as patch:
        patch.setattr(table_api, "cell", troubled_cell)
        results = [row["answers"][0] for row in derive.table(problem, GRID, output=output, workers=2, timeout=4)]
    causes = {k: result["notes"][0] for k, result in enumerate(results, 1) if result["status"] == "failed"}
    assert causes.keys() == {2, 4, 6}
    assert "time limit" in causes[2] and "died" in causes[4] and "ZeroDivisionError" in causes[6]
    assert reused(problem, output) == 5 and "failed" not in output.read_text()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_leaves_no_worker_and_no_output(scales, tmp_path, how):
    output = tmp_path / "table.csv"
    arguments = ["table", scales, "--vary", "b = 2:900", "--vary", "n = 1", "--workers", "2", "-o", output]
    command = [sys.executable, "-m", "derive", *arguments]
    # A job that a shell starts in the background inherits an ignored SIGINT.
    as_at_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=as_at_a_terminal) as process:
        wait_for(lambda: any(path.read_text().count("\n") > 6 for path in tmp_path.glob("*.partial")))
        workers = psutil.Process(process.pid).children()
        process.send_signal(how)
        errors = process.stderr.read()  # it ends only when every worker has gone too
    assert len(workers) == 2 and not output.exists()
    assert errors == ("derive: interrupted\n" if how == signal.SIGINT else "")
    counts = []
    problem = derive.Problem.load(scales)
    derive.table(problem, {"b": "2:20", "n": 1}, output=output, progress=lambda done, total: counts.append(done))
    assert counts[0] >= 4 and output.read_text().count("certified") == 19


def test_a_script_needs_no_main_guard(coin, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        f"import derive\nprint(derive.table(derive.Problem.load('{coin}'), {GRID}, 3, workers=2)['value'][0])"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, text=True).stdout == "0.182\n"


def test_a_cluster_finishes_after_a_worker_is_killed(coin):
    distributed = pytest.importorskip("distributed")
    problem, grid = derive.Problem.load(coin), {"n": [99], "k": "1:60"}
    addresses = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    addresses["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=2, **addresses) as own:
        victim = psutil.Process(own.workers[0].pid)

        def progress(done, total):
            if done == 10:
                victim.kill()

        table = derive.table(problem, grid, scheduler=own.scheduler_address, progress=progress)
        wait_for(lambda: not victim.is_running())
    assert [Fraction(row["answers"][0]["exact"]) for row in table] == [Fraction(k + 1, 101) for k in range(1, 61)]
    assert table.to_json() == derive.table(problem, grid).to_json()


def test_a_scheduler_that_is_not_there_gets_one_line(run, coin, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECTING_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        status, _, errors = run(coin, "--vary=n=2", "--vary=k=1", "--scheduler", address, "-o", tmp_path / "table.csv")
    assert (status, errors.count("\n")) == (2, 1) and address in errors
    assert list(tmp_path.iterdir()) == [coin]
