"""The manual's examples, so that tests run what users read."""

import re
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]


def example_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)
