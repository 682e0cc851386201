"""A small study of each kind, which between them have every section of the report."""

from pathlib import Path

import numpy as np
import pandas as pd

from helpers import SMALL, blobs, write_table
from tiny_encoders import write_photos


def make_classes():
    rows, labels = blobs(150, 2, spread=1.5)
    table = pd.DataFrame(rows, columns=["x1", "x2"]).assign(y=labels)
    table.loc[:3, "x1"] = np.nan
    table.loc[5, "y"] = None
    table.insert(0, "id", [f"r{row}" for row in range(150)])
    Path("t.csv").write_text("T1\n\n" + table.assign(x0=None).to_csv(index=False))
    table.assign(x2=table.x2 * 1000).drop(columns="y").head(20).to_csv("new.csv", index=False)
    return {"data.path": "t.csv", "data.label": "y", "predict.path": "new.csv"}


def make_rare_events():
    random = np.random.RandomState(0)
    is_rare = np.arange(400) % 12 == 0
    rows = random.randn(400, 4) + 1.2 * is_rare[:, None]
    return {
        "data.path": write_table("t.csv", rows, np.where(is_rare, "c1", "c0")),
        "select": {"cutoff": "tuned", "reject": 0.05, "coverage": 0.9},
        "model.transform": ["none", "pca", "lda"],
        "rivals": ["logistic"],
    }


def make_regression():
    x = np.random.RandomState(0).rand(120)
    y = np.sin(6 * x) + 0.2 * np.random.RandomState(1).randn(120)
    return {"data.path": write_table("t.csv", x, y), "data.task": "regression"}


def make_several_labels():
    rows = np.random.RandomState(0).randn(90, 6)
    labels = [";".join(f"c{i}" for i in np.flatnonzero(row > 0.9)) for row in rows]
    path = write_table("t.csv", rows, labels)
    return {"data": {"path": path, "label": "label", "label_separator": "semicolon"}}


def make_time_order():
    rows = np.random.RandomState(0).randn(300, 2).cumsum(axis=0)
    days = pd.date_range("2020-01-01", periods=300)
    labels = np.where(np.roll(rows[:, 0], -20) > rows[:, 0], "c1", "c0")
    path = write_table("t.csv", rows, labels, t0=days)
    return {"data.path": path, "data.time": "t0", "split.gap": "20 days"}


def make_text():
    random = np.random.RandomState(0)
    topics = {"体育": "比赛 球队 冠军 教练 进球", "财经": "股票 银行 利率 基金 市场"}
    vocabulary = " ".join([*topics.values(), "今天 我们 认为 已经 可能"]).split()
    labels = list(topics) * 40
    texts = [
        "".join([random.choice(topics[label].split()), *random.choice(vocabulary, 6)])
        for label in labels
    ]
    pd.DataFrame({"正文": texts, "主题": labels}).to_csv("t.csv", index=False)
    return {"data": {"path": "t.csv", "text": "正文", "label": "主题"}}


def make_images():
    write_photos()
    return {"data.path": "photos", "split.label_noise": 0.4, "model.k": [1, 3]}


def make_series():
    random = np.random.RandomState(0)
    classes = np.arange(60) % 2
    rows = np.sin(np.linspace(0, 6, 24) + 0.5 * classes[:, None]) + 0.5 * random.randn(60, 24)
    path = write_table("t.csv", rows, [f"c{label}" for label in classes])
    return {"data.path": path, "data.series": True, "model.metric": "dtw"}


def make_study():
    return {
        "datasets": {
            f"d{seed}": {"generate": {"per_class": 20, "noise": 2.5, "seed": seed}}
            for seed in (1, 2)
        },
        "split.method": "kfold",
        "ablation.vary": {"model.editing": ["wilson"], "split.train_size": [0.5]},
    }


def make_ensemble():
    return SMALL | {"generate.features": 4, "model.preset": "auto", "split.method": "none"}


# Each function writes its files into the working folder, and returns the study's settings.
KINDS = {
    "classes": make_classes,
    "rare events": make_rare_events,
    "regression": make_regression,
    "several labels": make_several_labels,
    "time order": make_time_order,
    "text": make_text,
    "images": make_images,
    "series": make_series,
    "study": make_study,
    "ensemble": make_ensemble,
}
