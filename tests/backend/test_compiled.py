import shutil
import sys
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from helpers import ROOT, Run
from knnlab.search.parallel import open_thread_pool

SEARCH = "import sys, numpy as np, knnlab; x = np.random.rand({}, 30); knnlab.nearest(x, x, 5); "
FORCED_SEARCH = (
    "from knnlab.backend.choice import Backend; from knnlab.search.index import NeighbourIndex;"
    "from knnlab.search.norm_search import FilterOverrides, NormSearch;"
    "search = lambda rows, queries, filters: NeighbourIndex(rows, 'euclidean', fast_search="
    "NormSearch('euclidean', FilterOverrides(filters))).search(queries, 9, Backend()).indices;"
)


def test_a_search_that_may_not_compile_never_imports_numba():
    code = (
        "import sys, numpy as np; from knnlab.search.index import Backend, find_neighbours;"
        "x = np.random.rand(9000, 200) < 0.02;"
        "find_neighbours(x * 1.0, x[:300] * 1.0, 5, 'euclidean', Backend(2, compiled=False));"
        "print('numba' in sys.modules)"
    )
    assert Run([sys.executable, "-c", code]).stdout == "False\n"


def test_a_small_search_does_not_import_numba():
    assert (
        Run([sys.executable, "-c", SEARCH.format(2000) + "print('numba' in sys.modules)"]).stdout
        == "False\n"
    )


def test_machines_with_other_vector_widths_share_no_cached_kernel(tmp_path):
    """numba is told of the same processor both times, so only the width can tell them apart."""
    code = (
        "import numpy as np, numba.core.codegen as c;"
        "from numba.core.registry import cpu_target; cpu_target.target_context.codegen();"
        "features = c.get_host_cpu_features().replace('+avx512f', '-avx512f');"
        "c.get_host_cpu_features = lambda: features + ',{}avx512f'; x = np.random.rand(320, 9);"
        "{}indices = [search(x, x, filters) for filters in (('float32',), ())];"
        "from knnlab.search.scan.processor import PANEL_BYTES;"
        "print(PANEL_BYTES, np.array_equal(*indices))"
    )
    options = {"env": {"NUMBA_CACHE_DIR": str(tmp_path)}}
    runs = [
        Run([sys.executable, "-c", code.format(sign, FORCED_SEARCH)], **options) for sign in "+-"
    ]
    assert [run.stdout for run in runs] == ["128 True\n", "64 True\n"]


def test_searches_that_overlap_leave_blas_as_they_found_it():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(3, "blas"):
        first, second = open_thread_pool(1, True), open_thread_pool(1, True)
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {3}


def test_kernels_are_cached_from_an_install_that_cannot_be_written(tmp_path):
    shutil.copytree(
        ROOT / "workflow/knnlab", "knnlab", ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in the way stops root too, as no mode does.
    Path("knnlab/search/scan/__pycache__").touch()
    code = (
        SEARCH.format(15_000)
        + "from knnlab.search.scan.kernel import scan_rows; print(len(scan_rows.stats.cache_hits))"
    )
    runs = [
        Run([sys.executable, "-c", code], env={"XDG_CACHE_HOME": str(tmp_path)}) for _ in range(2)
    ]
    assert [run.stdout for run in runs] == ["0\n", "1\n"]


@pytest.mark.parametrize(
    ("flag", "features", "expected"),
    [("avx2", "+avx,+avx2,+fma", "False"), ("avx_vnni", "+avx,+avx2,+fma,+avxvnni", "True")],
)
def test_the_integer_scans_of_narrower_processors_lose_no_neighbour(flag, features, expected):
    about = Path("/proc/cpuinfo")
    if not (about.exists() and flag in about.read_text().split()):
        pytest.skip(f"this processor has no {flag}")
    code = (
        "import numpy as np; from knnlab.search.scan import processor as k;"
        "x = np.random.RandomState(0).randn(3000, 70) ** 3;"
        f"{FORCED_SEARCH}indices = [search(x, x[:300] + 0.1, f) for f in (('int16',), ())];"
        "print(k.PANEL_BYTES, k.HAS_VNNI, np.array_equal(*indices))"
    )
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": features}
    assert Run([sys.executable, "-c", code], env=target).stdout == f"64 {expected} True\n"
