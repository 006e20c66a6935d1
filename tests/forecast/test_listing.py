import numpy as np

from ckm_desktop.core.forecast import Concept
from ckm_desktop.forecast.signals import SCORED, without_twins


def test_a_rarer_inflection_of_a_concept_is_not_forecast():
    uses = {"knowledge edit": 5, "ripple effect": 9, "transform": 4, "knowledge editing": 150}
    known = [Concept(name, name, papers=n) for name, n in {**uses, "transformer": 30}.items()]
    scored = np.array([(0, 1, 2.0), (1, 2, 1.0)], SCORED)
    assert without_twins(scored, known[:3], known).tolist() == [(1, 2, 1.0)]
