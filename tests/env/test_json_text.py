import pytest

from coinrun.env.json_text import parse_json


@pytest.mark.parametrize("depth", [40, 900, 200_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_nesting_is_a_value_error(depth, opening, closing):
    assert parse_json(opening * 3 + "1" + closing * 3) in ([[[1]]], {"a": {"a": {"a": 1}}})
    with pytest.raises(ValueError, match="nested more than 32 deep"):
        parse_json(opening * depth + "1" + closing * depth)
