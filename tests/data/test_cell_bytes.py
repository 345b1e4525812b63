import random
import re

import pyarrow as pa

from regmill.data.cell_bytes import are_plain_integers, have_equal_decimals

CELLS = [None, "0", "7", "-12", "007", "1e3", "2E1", "1234567890123456", "1.5", "22.5", "-0.5", "1.50", ".25", "3."]


def columns():
    draw = random.Random(0)
    for _ in range(3000):
        kinds = draw.sample(CELLS, draw.randint(1, 3))
        cells, kind = draw.choices(kinds, k=8), draw.choice([pa.string(), pa.large_string()])
        # Slices, whose buffers hold other cells too.
        chunks = [pa.array(["0.e", *cells[start : start + 4], "0.e"], kind)[1:-1] for start in (0, 4)]
        yield [cell for cell in cells if cell], pa.chunked_array(chunks)


def test_the_bytes_say_what_a_pattern_does():
    answers = set()
    for cells, texts in columns():
        plain = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", cell) for cell in cells)
        equal = all("." in cell for cell in cells) and len({len(cell.partition(".")[2]) for cell in cells}) <= 1
        assert (are_plain_integers(texts), have_equal_decimals(texts)) == (plain, equal), cells
        answers.add((plain, equal))
    assert len(answers) == 4
