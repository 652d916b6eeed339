import multiprocessing
import subprocess
import sys
from functools import partial

import distributed
import pytest

from discrim.data import connect
from discrim.errors import DiscrimError

FORKING = """
import multiprocessing, sys
import discrim
from discrim.data.sources import forks

def groups(path):
    return discrim.analyze(path, group="g").model.schema.groups

for trial_seconds in (30, 0.2):
    forks._TRIAL_SECONDS = trial_seconds
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply_async(groups, [sys.argv[1]]).get(60))
        except discrim.DiscrimError as error:
            print(error)
    groups(sys.argv[1])
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_works_or_says_to_use_spawn(write):
    path = write("g,x\na,1.5\nb,2\na,4\nb,3\na,2\nb,7\n")
    command = [sys.executable, "-c", FORKING, path]
    run = subprocess.run(command, capture_output=True, text=True, check=True, timeout=200)
    before_polars_ran, after = run.stdout.splitlines()
    assert before_polars_ran == "('a', 'b')"
    assert "spawn" in after


def test_a_lost_scheduler_gets_a_message(tmp_path):
    place = tmp_path / "scheduler.json"
    common = ["--scheduler-file", place, "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    scheduler, worker = (
        subprocess.Popen([sys.executable, "-m", f"distributed.cli.dask_{role}", *common, own])
        for role, own in (("scheduler", "--port=0"), ("worker", "--no-nanny"))
    )
    try:
        with distributed.Client(scheduler_file=str(place), set_as_default=False) as client:
            address = client.scheduler.address
        with connect(address) as cluster:
            with pytest.raises(ZeroDivisionError):
                list(cluster.map(partial(divmod, 1), [0]))
            results = cluster.map(partial(pow, 2), range(500))
            assert next(results) == 1
            scheduler.kill()
            with pytest.raises(DiscrimError, match="scheduler stopped answering"):
                list(results)
    finally:
        for process in (scheduler, worker):
            process.kill()
            process.wait()
