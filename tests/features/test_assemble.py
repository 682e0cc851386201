"""A replay applies the decisions of an earlier run, and asks nothing."""

import json
from dataclasses import replace

import numpy as np
import pytest

from knnlab import KnnlabError
from knnlab.schema.resolved import Grouping, ResolvedData, ResolvedSchema
from tables import read

COLOURS = ("crimson", "teal", "ochre")
TABLE = "plot_id,mass,colour,kind\n" + "".join(
    f"plot{row // 2},{row * 0.37:.2f},{COLOURS[row % 3]},{'ab'[row // 2 % 2]}\n"
    for row in range(60)
)


def test_the_published_decisions_hold_no_cell_and_give_the_same_data():
    data = read(TABLE)
    published = json.dumps(data.resolved.to_json())
    assert not any(cell in published for cell in (*COLOURS, "plot1", "0.37"))
    assert data.resolved.grouping == Grouping("plot_id", automatic=True)

    replayed = read(TABLE, resolved=ResolvedData.from_json(json.loads(published)))
    assert (replayed.schema, replayed.resolved) == (data.schema, data.resolved)
    assert replayed.findings == data.findings
    assert np.array_equal(replayed.features.values, data.features.values)
    assert np.array_equal(replayed.rows.groups, data.rows.groups)


def test_a_replay_follows_decisions_that_inference_would_not_make():
    schema = replace(read(TABLE).resolved.schema, features=["mass"], kinds={"mass": "category"})
    data = read(TABLE, resolved=ResolvedData(schema, None))
    assert data.features.column_types.n_categories.tolist() == [61]
    assert len(data.rows.groups) == 0


def test_a_replay_does_not_ask_about_a_copy_of_the_label():
    table = "x,copy,kind\n" + "".join(
        f"{row / 7},{row % 2 + 3},{'ab'[row % 2]}\n" for row in range(40)
    )
    with pytest.raises(KnnlabError, match="repeats the label"):
        read(table)
    resolved = ResolvedData(ResolvedSchema(label=["kind"], features=["x", "copy"]), None)
    assert read(table, resolved=resolved).schema.names == ["x", "copy"]
