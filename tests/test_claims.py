import numpy as np
import pytest

from companion import claims
from companion.claims import ClaimFailed, claim, table


@pytest.mark.parametrize(
    ("value", "bound"),
    [
        (0.11, {"at_most": 0.1}),
        (0.09, {"at_least": 0.1}),
        (3, {"at_least": 1, "at_most": 2}),
        (np.nan, {"at_most": 0.1}),
        (np.nan, {"at_least": 0.1}),
        (True, {"equals": False}),
        ("local", {"equals": "global"}),
    ],
)
def test_a_missed_bound_raises(value, bound):
    with pytest.raises(ClaimFailed, match=r"the label: got .*, needs"):
        claim("the label", value, **bound)


def test_a_claim_needs_a_bound():
    with pytest.raises(TypeError):
        claim("unbounded", 1)


def test_text_is_escaped(monkeypatch):
    shown = []
    monkeypatch.setattr(claims, "_show", lambda text, kind, rich, **_: shown.append(rich))
    claim("<i>", "<i>", equals="<i>")
    table(["<i>"], [["<i>"]])
    assert len(shown) == 2
    assert "<i>" not in "".join(shown)
