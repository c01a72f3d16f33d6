"""The docs' commands and links."""

import re
import shlex

import pytest

from kube_addons._commands import _parser

from ..support.apps import PROJECT
from ..support.docs import PAGES

COMMANDS = {
    match[1].strip()
    for page in PAGES
    for block in re.findall(r"(?ms)^```(?:sh|yaml)\n(.*?)^```", page.read_text())
    for match in re.finditer(r"(?m)(?:^|run: |\| )kube-addons ([^#>\n]+)(?<!\\)(?:[#>]|$)", block)
}


@pytest.mark.parametrize("command", sorted(COMMANDS))
def test_a_command_has_the_flags_that_the_docs_give_it(command, monkeypatch):
    # The folders that the docs name are the reader's.
    monkeypatch.setattr("pathlib.Path.is_dir", lambda _: True)
    assert _parser().parse_args(shlex.split(command)).name == command.split()[0]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^-\w ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text())
    targets = [(page.parent / file if file else page, anchor) for file, anchor in links]
    assert [
        (file, anchor) for file, anchor in targets if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


def test_the_readmes_diff_is_part_of_the_real_one():
    shown = re.search(r"(?s)```console\n(.*?)```", (PROJECT / "README.md").read_text())[1]
    real = iter((PROJECT / "docs/diff.md").read_text().splitlines())
    assert [line for line in shown.splitlines() if line not in real] == []
