"""Reading a file's content, without a project."""

import io

import msgspec
import pandas as pd
import xlsxwriter

from regmill.config.schema.datasets import Dataset
from regmill.data.dataset import prepare, typed_table
from regmill.data.options import Reading
from regmill.data.readers import read_file
from regmill.data.table import Table
from regmill.privacy import revealed
from regmill.problems import Problem
from regmill.stages.ingest import recipe_of
from support import Refused


def read(content, name="d.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    reading = msgspec.convert(options, Reading)
    return typed_table(read_file(io.BytesIO(content), name, reading), reading)


def columns(dataset):
    assert not any(column.trouble or column.faults is not None for column in dataset.columns.values())
    return {name: [None if pd.isna(x) else x for x in column.values] for name, column in dataset.columns.items()}


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return file.getvalue()


def prepared(text, entry, **others):
    """A dataset's entry applied to a CSV's text, with other datasets' texts by name."""
    source = {} if text is None else {"path": "d.csv"}
    dataset = Dataset.model_validate(source | entry)
    table = Table.numbered({}, dataset.simulate.rows) if text is None else read(text)
    try:
        return prepare(table, Reading(), recipe_of(dataset, {}), {name: read(one) for name, one in others.items()}, {})
    except Problem as problem:
        raise Refused(revealed(problem.message)) from None
