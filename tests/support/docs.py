"""The code samples of a Markdown page."""

import re


def python_blocks(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())
