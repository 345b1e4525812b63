"""Reading a file's content, without a project."""

import io

import msgspec
import pandas as pd
import xlsxwriter

from regmill.data.dataset import build_dataset
from regmill.data.options import Reading
from regmill.data.readers import read_file


def read(content, name="d.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    reading = msgspec.convert(options, Reading)
    return build_dataset(read_file(io.BytesIO(content), name, reading), reading, {})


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
