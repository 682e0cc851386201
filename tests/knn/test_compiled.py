import shutil
import sys
from pathlib import Path

from helpers import ROOT, Run

SEARCH = "import sys, numpy as np, knnlab; x = np.random.rand({}, 30); knnlab.nearest(x, x, 5); "


def test_a_small_search_does_not_import_numba():
    assert (
        Run([sys.executable, "-c", SEARCH.format(2000) + "print('numba' in sys.modules)"]).stdout
        == "False\n"
    )


def test_kernels_are_cached_from_an_install_that_cannot_be_written(tmp_path):
    shutil.copytree(
        ROOT / "workflow/knnlab", "knnlab", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in ("knnlab/knn", "knnlab/knn/search"):
        Path(folder, "__pycache__").touch()  # A file in the way stops root too, as no mode does.
    code = (
        SEARCH.format(6000)
        + "from knnlab.knn.search.kernels import scan; print(len(scan.stats.cache_hits))"
    )
    runs = [
        Run([sys.executable, "-c", code], env={"XDG_CACHE_HOME": str(tmp_path)}) for _ in range(2)
    ]
    assert [run.stdout for run in runs] == ["0\n", "1\n"]
