"""The code samples and outputs of a Markdown page."""

import os
import re

from .apps import PROJECT


def python_blocks(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())


PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(PROJECT.glob("docs/**/*.md"))]
SAMPLES = {
    **{path.name: path.read_text() for path in sorted(PROJECT.glob("examples/*.py")) if path.name != "test_eks.py"},
    **{f"{page.name}-{index}": block for page in PAGES for index, block in enumerate(python_blocks(page), 1)},
}


def assert_shown(page, command, output):
    """The page has this output below ``$ <command>``. UPDATE_CONTRACT=1 puts it there."""
    path = PROJECT / "docs" / page
    before, shown, after = re.split(rf"(?s)(?<=```console\n\$ {command}\n)(.*?)(?=```)", path.read_text(), maxsplit=1)
    if os.environ.get("UPDATE_CONTRACT"):
        path.write_text(before + output + after)
    else:
        assert shown == output
