"""The manual's commands and links, and the docstrings."""

import inspect
import re
import shlex
import textwrap

import pytest

import kube_addons
from kube_addons._commands import _parser

from ..support.catalogue import template_of
from ..support.docs import PAGES
from ..support.surface import MADE_BY_FACTORIES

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


CLASSES = [
    kind
    for name in kube_addons.__all__
    if inspect.isclass(kind := getattr(kube_addons, name)) and not issubclass(kind, Exception)
]


@pytest.mark.parametrize("kind", CLASSES, ids=lambda kind: kind.__name__)
def test_a_public_class_explains_each_argument_and_has_an_example_that_works(kind):
    if "__init__" in vars(kind) and kind.__name__ not in MADE_BY_FACTORIES:
        arguments = inspect.signature(kind.__init__).parameters.keys() - {"self", "scope", "id"}
    else:
        inherited = () if kind is kube_addons.AddonOptions else kube_addons.AddonOptions.__annotations__
        arguments = {*getattr(kind, "__annotations__", ())}.difference(inherited) if issubclass(kind, dict) else ()
    assert [name for name in arguments if f"\n        {name}: " not in kind.__doc__] == []
    example = textwrap.dedent(re.search(r"Example::\n\n((?: {8}.*\n|\n)+)", kind.__doc__)[1])
    names = {name: getattr(kube_addons, name) for name in kube_addons.__all__}
    template_of(lambda stack, cluster: exec(example, {**names, "stack": stack, "cluster": cluster}))
