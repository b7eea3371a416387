"""One way of calling scikit-learn's cross-validation that would score the wrong thing."""

import sys
import traceback
from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline


def refuse_blind_search(model: Any) -> None:
    """For a fit that was given `environment=`, which a search may keep from `score`.

    An error in `score` would not do: the search turns it into NaN, and picks its first candidate.
    """
    remedy = "first call sklearn.set_config(enable_metadata_routing=True)"
    if get_config()["enable_metadata_routing"]:
        if not model.get_metadata_routing().score.requests["environment"]:
            return  # the user chose to score without it
        remedy = "route them to score too, which in a pipeline takes scikit-learn 1.8 or later"
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code.co_name == "_fit_and_score" and _scores_blindly(model, frame.f_locals):
            raise ValueError(
                "This cross-validation passes environment= to fit but not to score, which would "
                "then take y, or nothing, for the environments. Pass the environments as y, or "
                f"{remedy}."
            )


def _scores_blindly(model: Any, search: dict[str, Any]) -> bool:
    """Whether the search calls this model's own `score`, with nothing that could be the labels."""
    if set(search.get("score_params") or {}) - {"sample_weight"}:
        return False
    last = search.get("estimator")
    while isinstance(last, Pipeline):
        last = last[-1]
    scorers = getattr(search.get("scorer"), "_scorers", {"": search.get("scorer")}).values()
    return last is model and any(type(each).__name__ == "_PassthroughScorer" for each in scorers)
