"""Weka's ARFF, whose declared column types are kept."""

import re

import arff
import numpy as np

from knnlab.data.readers.delimited import open_text
from knnlab.data.readers.request import Request
from knnlab.data.table import Cells, Column, Table

# liac-arff knows no dates, so they are read as text, which `kinds` then sees to be dates.
_DATE = re.compile(r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*$""", re.I | re.M)


def read(request: Request) -> Table:
    with request.library("an ARFF file"), open_text(request) as text:
        content = arff.loads(_DATE.sub(r"\1string", text.read()))
    columns = []
    for i, (name, kind) in enumerate(content["attributes"]):
        values = [row[i] for row in content["data"]]
        if isinstance(kind, list) or kind == "STRING":
            cells = Cells.of(value or "" for value in values)
            columns.append(Column(name, cells, "text" if kind == "STRING" else "category"))
        else:
            columns.append(Column(name, np.array(values, dtype=np.float64)))
    return Table(str(request.path), columns, has_header=True)
