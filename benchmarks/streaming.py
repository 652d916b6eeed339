"""The whole analysis of a file larger than the memory it may use, as a whole process."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from benchmarks.harness import Row, best_time, python
from benchmarks.reading import labelled_frame

# pandas and pyarrow write row groups of this size by default.
_ROW_GROUP = 2**20
_MEGABYTES_ALLOWED = 800

# A child's ru_maxrss starts from its parent's, and Linux's VmHWM does not.
_PEAK = """
import re
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
print(json.dumps({"peak": peak, "means": means}))
"""
_OURS = """
import json, sys, discrim
means = discrim.analyze(sys.argv[1], group="group").tables["means"]["mean"].sort().to_list()
"""
_PEER = """
import json, sys, pandas
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
frame = pandas.read_parquet(sys.argv[1])
y = frame.pop("group")
means = sorted(LinearDiscriminantAnalysis().fit(frame, y).means_.ravel())
"""


def write_parquet(path, n):
    piece = labelled_frame(_ROW_GROUP, 30).to_arrow()
    with pq.ParquetWriter(path, piece.schema, use_dictionary=["group"]) as writer:
        for start in range(0, n, _ROW_GROUP):
            writer.write_table(piece.slice(0, n - start), row_group_size=_ROW_GROUP)


def measure(program, path):
    seconds, printed = best_time(python("-c", program + _PEAK, path), seconds=0)
    return seconds, json.loads(printed)


def _memory(result):
    verdict = "" if result["peak"] < _MEGABYTES_ALLOWED else ", missed"
    return f"peak {result['peak']:.0f} MB (target {_MEGABYTES_ALLOWED}{verdict})"


def run():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.parquet"
        write_parquet(path, 10_000_000)
        ours, result = measure(_OURS, path)
        theirs, peer = measure(_PEER, path)
        if not np.allclose(result["means"], peer["means"], rtol=0, atol=1e-10):
            raise AssertionError("our group means differ from those of scikit-learn")
        write_parquet(path, 50_000_000)
        longer, larger = measure(_OURS, path)
        remark = (
            f"{_memory(result)} against {peer['peak']:.0f} MB; "
            f"50,000,000 rows take {longer:.0f} s, {_memory(larger)}"
        )
        task = "whole linear analysis of a 10,000,000 x 30 Parquet file"
        yield Row(task, ours, "pandas and scikit-learn, fit only", theirs, 3, remark)
