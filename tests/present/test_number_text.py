import pytest

from regmill.present.claims import judge_printed
from regmill.present.number_text import format_value
from regmill.problems import Problem


@pytest.mark.parametrize(
    ("value", "format", "text"),
    [
        (428, None, "428"), (30000, None, "30000"), (0.62731, None, "0.627"), (-86118.1, None, "-86118"),
        (9.996, None, "10.0"), (0.5, None, "0.500"), (1.234e-7, None, "1.23e-07"), (1111.3, ",.0f", "1,111"),
        (0.1647, ".0%", "16%"), (-0.0001, ".2f", "0.00"), (0.0004, "p", "< 0.001"), (0.0432, "p", "0.043"),
        (0.004, ".2p", "< 0.01"), (2.5, "+.1f", "+2.5"), (30000, ",d", "30,000"), (["a", "b"], None, "a, b"),
    ],
)  # fmt: skip
def test_formats(value, format, text):
    assert format_value(value, format) == text


def test_a_decimal_comma_groups_with_a_narrow_space():
    assert format_value(-12345.678, ",.2f", ",") == "-12\u202f345,68"
    assert format_value(1e-9, "p", ",") == "< 0,001"


@pytest.mark.parametrize(("value", "format"), [(None, None), ("DK", ".2f"), (1.0, "{0.__class__}"), (1.0, "999999f")])
def test_what_cannot_be_formatted_is_refused(value, format):
    with pytest.raises(Problem):
        format_value(value, format)


@pytest.mark.parametrize(
    ("printed", "value", "decimal", "true"),
    [
        ("1,111", 1111.3, ".", None), ("1,120", 1111.3, ".", "1,111"), ("62.7%", 0.6273, ".", None),
        ("63.7 %", 0.6273, ".", "62.7%"), ("−86,118", -86118.1, ".", None), ("−86,000", -86118.1, ".", "−86,118"),
        ("86,118", -86118.1, ".", "-86,118"), (".0815", 0.08147, ".", None), ("0.630", 0.6273, ".", "0.627"),
        ("0,627", 0.6273, ".", None), ("1 111,3", 1111.3, ",", None), ("1,111", 1111.3, ",", "1111,300"),
        ("< 0.001", 1e-9, ".", None), ("p < 0.001", 0.02, ".", "0.0200"), ("€1,111", 1111.3, ".", None),
        ("0.13", 0.125, ".", None), ("0.12", 0.125, ".", None), ("1.2e-5", 1.24e-5, ".", None),
        ("1119.8***", 1119.76, ".", None), ("DK 2010", "DK 2011", ".", "DK 2011"),
    ],
)  # fmt: skip
def test_a_claim_is_judged_at_its_printed_precision(printed, value, decimal, true):
    assert judge_printed(printed, value, decimal) == true
