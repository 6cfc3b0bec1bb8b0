"""The manual's examples, so that tests run what users read."""

import re
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).parents[1]


def save_example(folder, name):
    """Saves the file that a page says to save under that name, and returns the settings that follow it."""
    pages = "".join(page.read_text() for page in sorted((REPOSITORY / "docs").glob("*.md")))
    found = re.search(rf"as `{name}`:\s+```python\n(.*?)```.*?```yaml\n(.*?)```", pages, re.DOTALL)
    assert len(found[1].splitlines()) <= 60 and not re.search(r"vltint[\w.]*\._|vltint\.\w+\.\w+ import", found[1])
    (folder / name).write_text(found[1])
    return yaml.safe_load(found[2])


def example_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)
