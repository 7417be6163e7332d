import threading
import time

import pytest

import fewer
from fewer.studies import running

OPTIONS = {"ignore": "stay", "selectors": "correlation,forward", "learners": "linear,spline"}


def count_tasks(monkeypatch, stop_after=None):
    run_task, ran = running.run_task, []

    def counted(*arguments):
        if len(ran) == stop_after:
            raise KeyboardInterrupt
        ran.append(1)
        return run_task(*arguments)

    monkeypatch.setattr(running, "run_task", counted)
    return ran


def test_a_stopped_study_resumes_but_not_from_other_data(make_patients, tmp_path, monkeypatch):
    table = make_patients()

    def study(rows, stop_after=None, **options):
        with monkeypatch.context() as patch:
            ran = count_tasks(patch, stop_after)
            return fewer.study(rows, "died", jobs=1, **OPTIONS, **options).summary, len(ran)

    unbroken, n_tasks = study(table)
    with pytest.raises(KeyboardInterrupt):
        study(table, 20, checkpoints=tmp_path)
    next((tmp_path / ".unfinished").iterdir()).write_bytes(b"cut short")
    assert study(table, checkpoints=tmp_path) == (unbroken, n_tasks - 19)
    edited = table.assign(age=table["age"].mask(table.index == 0, 1))
    assert study(edited, checkpoints=tmp_path) == study(edited)
    assert study(table, checkpoints=tmp_path, seed=1) == study(table, seed=1)


def test_a_cluster_gives_the_same_result_though_a_worker_dies(make_patients):
    distributed = pytest.importorskip("distributed")
    table, killed = make_patients(), []
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**settings) as cluster:

        def kill_one_at_work():
            deadline = time.monotonic() + 60
            while cluster.scheduler.n_tasks < 20 and time.monotonic() < deadline:
                time.sleep(0.005)
            killed.append(cluster.workers[0].process.process.pid)
            cluster.sync(cluster.workers[0].process.process.kill)

        killer = threading.Thread(target=kill_one_at_work)
        killer.start()
        remote = fewer.study(table, "died", scheduler=cluster.scheduler_address, **OPTIONS)
        assert killed
        killer.join()
    assert remote.summary == fewer.study(table, "died", **OPTIONS).summary
