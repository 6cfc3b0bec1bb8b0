"""Files of random weights for the paper's networks, to time and test them where the real ones cannot be had."""

from pathlib import Path

import open_clip
import torch
from torchvision.models import detection, video

CLIP, PERSON = "ViT-B-16-quickgelu", 1


def write_random_weights(folder: Path) -> dict[str, str]:
    torch.manual_seed(0)
    networks = {
        "backbone": video.r3d_18(),
        "detector": detection.fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None),
        "labeller": detection.maskrcnn_resnet50_fpn(weights=None, weights_backbone=None),
        "clip": open_clip.CLIP(**open_clip.get_model_config(CLIP)),
    }
    with torch.no_grad():
        for role in ("detector", "labeller"):
            # Untrained, the residual sums explode. Damped, with every box a person, the later stages get work.
            for name, parameter in networks[role].backbone.named_parameters():
                if name.endswith("bn3.weight"):
                    parameter.zero_()
            networks[role].roi_heads.box_predictor.cls_score.bias[PERSON] = 20
    for role, network in networks.items():
        torch.save(network.state_dict(), folder / f"{role}.pth")
    return {role: str(folder / f"{role}.pth") for role in networks}
