import hashlib
import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import (
    ROOT,
    SMALL,
    Run,
    blobs,
    fake_version,
    full,
    knnlab,
    shared,
    snakemake,
    write_config,
    write_table,
)
from knnlab import KnnlabError, load_study
from knnlab.archive.agreement import ChangedPredictions, compare_file, compare_predictions
from knnlab.archive.comparison import RerunComparison
from knnlab.archive.contents import open_archive
from knnlab.archive.rerun import rerun
from knnlab.archive.write import write_archive
from knnlab.cli.archives import state_verdict
from knnlab.store.files import seal


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(contents, reseal=False, **index):
    """With `reseal`, as a stranger who knows the format would make it."""
    if reseal:
        old = json.loads(contents.pop("archive.json"))
        del old["seal"]
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
        contents["archive.json"] = seal(old | {"members": digests} | index)
    with zipfile.ZipFile("other.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return Path("other.zip")


def verify(path, **options):
    with open_archive(path) as archive:
        archive.check()
        return options and rerun(archive, None, 2, **options)


@pytest.fixture
def small(blank_figures):
    full({"data.path": write_table("t.csv", *blobs())})
    return members(write_archive("t").path)


@pytest.mark.slow
def test_the_titanic_archive_is_confirmed_elsewhere_from_a_wheel(tmp_path):
    originals = tmp_path / "originals"
    originals.mkdir()
    train, new = (
        shutil.copy(shared(f"titanic-{part}.csv"), originals) for part in ("train", "test")
    )
    copy = shutil.copy(train, originals / "copy.txt")
    vary = {"model.scaling": ["none"], "data.path": [str(copy)]}
    study = full(
        {
            "name": "t",
            "data.path": train,
            "data.label": "Survived",
            "predict.path": new,
            "ablation.vary": vary,
        }
    )
    whole, bare = (write_archive("t", with_data).path.resolve() for with_data in (True, False))
    pd.testing.assert_frame_equal(load_study(whole).new_predictions, study.new_predictions)
    assert list(load_study(bare).predictions) == [
        "split",
        "row",
        "actual",
        "predicted",
        "tied",
        "novelty",
        "p_0",
        "p_1",
    ]
    assert f"accuracy {study.summary['test']['accuracy']:.4f}" in " ".join(
        members(whole)["README.txt"].decode().split()
    )

    passengers = pd.concat(map(pd.read_csv, (train, new)))
    text = b"".join(
        content for name, content in members(bare).items() if not name.endswith(".png")
    ).decode()
    secrets = [
        *(name[:12] for name in passengers.Name),
        *(t for t in passengers.Ticket if " " in t),
        "female",
        "512.329",
    ]
    assert [secret for secret in secrets if secret in text] == []
    assert not [
        name
        for name in members(bare)
        if name.startswith("data/") or "model.npz" in name or "scatter" in name
    ]
    assert text.count("<img") == len([name for name in members(bare) if name.endswith(".png")])

    Run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT])
    Run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--target",
            tmp_path / "site",
            *tmp_path.glob("*.whl"),
        ]
    )
    (tmp_path / "elsewhere").mkdir()
    options = {"cwd": tmp_path / "elsewhere", "env": {"PYTHONPATH": str(tmp_path / "site")}}
    home = Run(
        [sys.executable, "-c", "from knnlab.pipeline.launch import HOME; print(HOME)"], **options
    ).stdout
    assert home.strip() == str(tmp_path / "site/knnlab/bundle")
    originals.rename(tmp_path / "moved")
    Path(tmp_path / "moved/titanic-test.csv").rename(tmp_path / "moved/renamed")
    assert "--data DIR" in knnlab("verify", bare, "--rerun", ok=False, **options).error
    assert (
        "results are the same"
        in knnlab("verify", bare, "--rerun", "--data", tmp_path / "moved", **options).stdout
    )
    shutil.rmtree(tmp_path / "moved")
    assert "results are the same" in knnlab("verify", whole, "--rerun", **options).stdout
    assert not list((tmp_path / "elsewhere").iterdir())


def test_an_archive_without_data_has_no_statistic_or_finding_that_gives_a_cell_away():
    rows, labels = blobs()
    columns = {
        "lone": [73519] + [None] * 89,
        "pair": [73519, 73521] + [None] * 88,
        "fixed": 73519,
        "once": [73519 * 90] + [0] * 89,
        "town": ["Ely", "Ayr"] * 45,
    }
    new = write_table("new.csv", rows, labels, **columns | {"town": ["Ely", "Yeovil"] * 45})
    study = full({"data.path": write_table("t.csv", rows, labels, **columns), "predict.path": new})
    assert "Yeovil" in str(study.summary["findings"])
    path = write_archive("t", with_data=False).path
    text = b"".join(
        content
        for name, content in members(path).items()
        if name.endswith(("html", "txt", "summary.json"))
    )
    text = re.sub(rb"base64,[^\"]*|[0-9a-f]{16,}", b"", text)
    assert not re.findall(rb"Yeovil|(?<![.\d])735[12]\d", text)
    assert f"<td>{rows[:, 0].mean():.4g}</td>".encode() in text
    assert "unseen_category" in str(load_study(path).summary["findings"])


def test_the_requirements_are_the_versions_that_the_steps_used(monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.syspath_prepend(fake_version(tmp_path, "numpy", "2.0.99"))
        full(SMALL)
    full(SMALL | {"name": "later"})
    for name, version in (("demo", "2.0.99"), ("later", np.__version__)):
        pins = members(write_archive(name).path)["requirements.txt"].decode().splitlines()
        assert f"numpy=={version}" in pins


def test_snakemake_archive_gives_the_same_bytes_every_time():
    full(SMALL)
    write_config(SMALL)
    snakemake("archive")
    (path,) = Path("results/archive").iterdir()
    first = path.read_bytes()
    Path("results/demo/notes.txt").write_text("private")
    shutil.rmtree("results/store")
    knnlab("archive")
    assert path.read_bytes() == first


def test_one_changed_byte_in_any_member_is_caught_and_named(small):
    verify(repack(small))
    for name, content in small.items():
        for place in (0, len(content) // 2, len(content) - 1):
            changed = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
            with pytest.raises(KnnlabError, match=name):
                verify(repack(small | {name: changed}))
    with pytest.raises(KnnlabError, match=r"missing: data/t.csv; not listed: extra.py"):
        verify(repack({k: v for k, v in small.items() if k != "data/t.csv"} | {"extra.py": b""}))


def test_changed_data_or_results_are_not_archived(small):
    write_table("t.csv", *blobs(seed=1))
    with pytest.raises(KnnlabError, match=r"t\.csv is missing, or has changed since the run"):
        write_archive("t")
    Path("results/t/cv.csv").write_text("edited")
    with pytest.raises(KnnlabError, match=r"cv\.csv is missing or has changed"):
        write_archive("t", with_data=False)
    (kept,) = Path("results/archive").iterdir()
    assert members(kept) == small


def test_a_rerun_that_differs_says_where_and_which_versions_changed(small):
    summary, record = (
        json.loads(small[f"published/{name}.json"]) for name in ("summary", "provenance")
    )
    summary["test"]["correct"] += 1
    record["versions"]["numpy"] = "1.0"
    small |= {
        "published/summary.json": json.dumps(summary).encode(),
        "published/provenance.json": json.dumps(record).encode(),
    }
    with pytest.raises(
        KnnlabError, match=r"summary.json, test.correct: archived .*\n.*numpy 1.0 -> "
    ):
        verify(repack(small, reseal=True), max_gb=None)


def test_agreement_ignores_wording_rounding_and_additions_only():
    old = {
        "run": "a",
        "findings": ["x"],
        "data": {"left_out": {"id": "old words"}},
        "cv": {"mean": 0.5},
        "n": 10**12,
    }
    new = old | {
        "run": "b",
        "findings": [],
        "data": {"left_out": {"id": "new"}},
        "cv": {"mean": 0.5 + 1e-11, "more": 1},
    }

    def count_mismatches(summary):
        return len(
            compare_file("summary.json", json.dumps(old).encode(), json.dumps(summary).encode())
        )

    assert [
        count_mismatches(new),
        count_mismatches(new | {"n": 10**12 + 1}),
        count_mismatches(new | {"cv": {"mean": 0.5 + 1e-8}}),
        count_mismatches(new | {"cv": None}),
    ] == [0, 1, 1, 1]
    table = b"row,predicted,p_1\n1,1,0.5\n"
    assert compare_file("p.csv", table, b"row,new,predicted,p_1\n1,x,1,0.50000000001\n") == []
    for other in (
        b"row,predicted,p_1\n1,1.0,0.5\n",
        b"row,predicted,p_1\n1,1,0.5001\n",
        b"row,predicted\n1,1\n",
        table + b"2,1,1\n",
    ):
        assert len(compare_file("p.csv", table, other)) == 1


def test_the_verdict_counts_the_predictions_that_a_corrected_fit_changed():
    old = b"row,predicted\n1,a\n2,a\n3,b\n"
    tables = [
        compare_predictions("predictions.csv", old, old.replace(b"2,a", b"2,b")),
        compare_predictions("new_predictions.csv", old, b""),
    ]
    assert tables[0] == ChangedPredictions("predictions.csv", 1, 3)
    explained = {"A correction": []}
    assert state_verdict(RerunComparison(["cv.csv"], [], explained, tables)) == (
        "The results that depend on the corrected fit are not confirmed: it changes 4 of the 6 "
        "predictions in predictions.csv, new_predictions.csv."
    )
    assert state_verdict(RerunComparison(["cv.csv"], [], explained, [])) == (
        "OK: the results are the same in cv.csv, but for those differences."
    )


@pytest.mark.parametrize(
    "name", ["../up.txt", "/root.txt", "C:/x", "data/../../up.txt", "data\\..\\x"]
)
def test_members_that_lead_outside_are_refused(small, name):
    with pytest.raises(KnnlabError, match="refused"):
        verify(repack(small | {name: b"x"}, reseal=True))


@pytest.mark.parametrize(
    "config",
    [
        "data: {path: PATH}",
        "predict: {path: {file: data/t.csv, labels_file: PATH}}",
        "ablation: {vary: {data.path: [PATH]}}",
    ],
)
def test_a_config_cannot_name_a_file_outside_the_archive(small, config):
    small["config.yaml"] = config.replace("PATH", str(Path("t.csv").resolve())).encode()
    with pytest.raises(KnnlabError, match="not one of its data files"):
        verify(repack(small, reseal=True), max_gb=None)


def test_code_in_an_archive_is_never_unpacked(small):
    code = f"open({str(Path('ran').resolve())!r}, 'w')".encode()
    small |= {"Snakefile": code, "numpy.py": code, "profiles/default/config.yaml": b"{"}
    assert "summary.json" in verify(repack(small, reseal=True), max_gb=None).compared
    assert not Path("ran").exists()
    with pytest.raises(KnnlabError, match="refused"):
        verify(repack(small, reseal=True, data={"Snakefile": "0"}))


@pytest.mark.parametrize("part", ["data", "config"])
@pytest.mark.slow
def test_an_archive_cannot_fill_the_disk(small, part):
    changed = small | {"data/t.csv": bytes(2 * 10**7)}
    if part == "config":
        full(SMALL)
        changed = members(write_archive("demo").path)
        changed["config.yaml"] = b"generate: {per_class: 900000}"
    with pytest.raises(KnnlabError, match=r"needs over 0\.01 GB"):
        verify(repack(changed, reseal=True), max_gb=0.01)
