"""A hook for MkDocs. It brings in the README and the other files outside this folder that pages link to."""

from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

PROJECT = Path(__file__).parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, page in (("README.md", "index.md"), ("CHANGELOG.md", "CHANGELOG.md")):
        text = (PROJECT / source).read_text().replace("](docs/", "](").replace("[examples/](examples)", "`examples/`")
        files.append(File.generated(config, page, content=text))
    for path in (PROJECT / "LICENSE", PROJECT / "main.py", *PROJECT.glob("examples/*.py")):
        files.append(File.generated(config, str(path.relative_to(PROJECT)), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return markdown.replace("](../", "](")
