"""Which people become agents, and their boxes."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from studies import load_study

from vltint.config import ExtractorSettings
from vltint.features import build_extractors
from vltint.features.identity import identity
from vltint.features.networks.base import Detections, View
from vltint.features.pretrained import pooled
from vltint.features.snippets import joined

RELEASED = {"name": "paper", "snippets": 100, "person_score": 0.5, "max_agents": 35, "weights": {}}


def test_the_paper_study_pads_its_boxes_and_keeps_the_five_largest(write, monkeypatch):
    settings = load_study(write("params.yaml", "study: paper")).extractors
    extractors = build_extractors(settings)
    monkeypatch.setattr(extractors, "network", lambda role: SimpleNamespace(class_names={1: "person"}))
    boxes = torch.tensor([[0.2, 0.2, 0.2 + side, 0.2 + side] for side in (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.8)])
    feature_map = torch.rand(3, 7, 7)
    seen = {
        "backbone": View(feature_map.mean((1, 2)), feature_map),
        "detector": Detections(boxes, torch.linspace(0.9, 0.6, 7), torch.ones(7, dtype=torch.long)),
    }
    arrays = joined([extractors._snippet(seen)], 1, ["environment", "agents"], settings).arrays
    expected = torch.tensor([[0.04, 0.12, 1, 1], [0.1, 0.15, 0.8, 0.75]])
    assert arrays["agent_counts"].tolist() == [5]
    np.testing.assert_allclose(arrays["boxes"][:2], expected, atol=1e-3)
    np.testing.assert_allclose(arrays["agents"][:2], pooled(feature_map, expected), atol=1e-3)


@pytest.mark.parametrize("spelt", [{}, {"agent_order": "surest", "box_padding": [0.0, 0]}])
def test_the_defaults_leave_stored_features_valid(spelt):
    assert identity(ExtractorSettings(**spelt)) == RELEASED
