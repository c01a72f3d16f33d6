"""A hook for MkDocs. It brings in the README and the files that pages link to, which lie outside this folder."""

from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

PROJECT = Path(__file__).parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    readme = (
        (PROJECT / "README.md").read_text().replace("](docs/", "](").replace("[examples/](examples)", "`examples/`")
    )
    files.append(File.generated(config, "index.md", content=readme))
    for path in (PROJECT / "LICENSE", PROJECT / "main.py", *PROJECT.glob("examples/*.py")):
        files.append(File.generated(config, str(path.relative_to(PROJECT)), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return markdown.replace("](../", "](")
