import pytest

from data_support import read
from regmill.present.first_config import first_project
from support import sample


@pytest.mark.parametrize(
    ("more", "line"),
    [
        ({"name": [f"Person{row}" for row in range(80)], "EmployeeID": range(9000, 1000, -100)}, None),
        ({"obs": range(1, 81), "year": [2000 + row % 9 for row in range(80)]}, "id: [obs]"),
        ({"month": [f"{2000 + row // 12}m{row % 12 + 1}" for row in range(80)]}, "id: [month]"),
    ],
)
def test_the_id_names_nobody_and_the_outcome_is_a_measure(more, line):
    frame = sample().rename(columns={"y": "height"}).assign(**more)[[*more, "hit", "height", "spare", "a"]]
    config = first_project("d.csv", {}, read(frame.to_csv(index=False)))[0]
    assert "formula: height ~ a" in config and "Person" not in config
    assert line in config if line else "id:" not in config
