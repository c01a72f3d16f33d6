"""A hook for MkDocs. It brings in the files outside this folder that pages link to, and the commands' help."""

import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from kube_addons._commands import help_of_each_command

PROJECT = Path(__file__).parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, page in (("README.md", "index.md"), ("CHANGELOG.md", "CHANGELOG.md")):
        text = (PROJECT / source).read_text().replace("](docs/", "](")
        files.append(File.generated(config, page, content=text))
    for path in (PROJECT / "LICENSE", *PROJECT.glob("examples/*.py")):
        files.append(File.generated(config, str(path.relative_to(PROJECT)), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    if page.file.src_uri == "reference/commands.md":
        markdown += "".join(f"\n## {name}\n\n```text\n{text}```\n" for name, text in help_of_each_command().items())
    # On the site, the project's own files lie one folder nearer.
    return re.sub(r"\]\(\.\./((?:\.\./)?(?:examples/|CHANGELOG))", r"](\1", markdown)
