"""The code samples of a Markdown page."""

import re

from .apps import PROJECT


def python_blocks(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())


PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
SAMPLES = {
    **{path.name: path.read_text() for path in sorted(PROJECT.glob("examples/*.py"))},
    **{f"{page.name}-{index}": block for page in PAGES for index, block in enumerate(python_blocks(page), 1)},
}
