"""The builder of expressions, as Terraform evaluates them and as mypy checks them."""

import operator
import re
import subprocess
import sys
from itertools import product

import pytest

from kube_addons._terraform.expressions import Expr, For, choose, fn, let, literal, string, variable
from kube_addons._terraform.templates import template

from ..support.apps import PROJECT
from ..support.terraform import evaluate

# Each operator in the builder and in Python, by the types that it takes and gives.
ARITHMETIC = [(operator.add, operator.add), (operator.mul, operator.mul)]
EQUALITY = [(Expr.equals, operator.eq), (Expr.differs_from, operator.ne)]
COMPARISON = [(Expr.above, operator.gt), (Expr.at_most, operator.le), *EQUALITY]
LOGIC = [(operator.and_, operator.and_), (operator.or_, operator.or_), *EQUALITY]
SIGNS = ["$", "%", "{", "}", "${", "%{", "$${", "~}", '"', "\\", "\n", "\0", "\ufeff", ""]


def combined(operators, lefts, rights):
    return [(build(a, b), compute(x, y)) for (build, compute), (a, x), (b, y) in product(operators, lefts, rights)]


def test_operands_stay_together_however_operators_are_nested():
    numbers, truths = ([(literal(value), value) for value in values] for values in ((2, 3), (True, False)))
    sums = combined(ARITHMETIC, numbers, numbers) + [(choose(test, 5, 7), 5 if holds else 7) for test, holds in truths]
    tests = combined(LOGIC, truths, truths) + combined(COMPARISON, numbers, numbers)
    tests += [(choose(test, False, True), not holds) for test, holds in truths]
    cases = [
        *combined(ARITHMETIC + COMPARISON, sums, numbers),
        *combined(ARITHMETIC + COMPARISON, numbers, sums),
        *combined(LOGIC, tests, truths),
        *combined(LOGIC, truths, tests),
        *((~test, not holds) for test, holds in tests),
        *((choose(test, 1, 0), int(holds)) for test, holds in tests),
    ]
    found = evaluate([expression for expression, _ in cases])
    assert [built.code for (built, value), result in zip(cases, found, strict=True) if result != value] == []


def test_an_index_applies_to_the_whole_of_a_choice_or_splat():
    rows = literal([{"cells": ["a", "b"]}, {"cells": ["c", "d"]}])
    found = evaluate([rows.splat("cells").at(0), choose(literal(True), ["x"], ["y"]).at(0), rows.at(1).attr("cells")])
    assert found == [["a", "b"], "x", ["c", "d"]]


def test_text_arrives_as_typed_wherever_its_pieces_meet():
    pairs, word = list(product(SIGNS, SIGNS)), fn.upper("w")
    built = [[literal(a + b), string(a, b), string(a, word, b), template(a, b), template(a, word, b)] for a, b in pairs]
    assert evaluate(built) == [[a + b, a + b, f"{a}W{b}", a + b, f"{a}W{b}"] for a, b in pairs]


def test_comprehensions_and_names():
    item, key = variable("item"), variable("key")
    words = For(item, in_=["a", "bb", "cc"], where=item.differs_from("cc"))
    assert evaluate(
        [
            words.to_list(fn.upper(item)),
            words.to_map(item, fn.length(item)),
            For(item, in_=["a", "bb", "cc"]).to_groups(fn.length(item), item),
            For(key, item, in_={"a": 1, "b": None}).to_list([key, item]),
            let(item, literal(3), item * item),
            fn.try_(let(item, literal(3), item, only_if=item.above(3)), "refused"),
        ]
    ) == [["A", "BB"], {"a": 1, "bb": 2}, {"1": ["a"], "2": ["bb", "cc"]}, [["a", 1], ["b", None]], 9, "refused"]


def test_what_mypy_cannot_see_fails_at_once():
    with pytest.raises(ValueError, match="A token cannot be quoted"):
        fn.upper("a ${TfToken[TOKEN.0]}")
    for value in (fn.upper("a"), template("a")):
        with pytest.raises(TypeError, match="is not text"):
            template(f"in an f-string: {value}")


TYPED = """
from kube_addons._terraform.expressions import fn
from kube_addons._terraform.blocks import Blocks
from kube_addons._terraform.templates import condition, template
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.tls import PrivateKey

def build(blocks: Blocks, text: str) -> None:
    TerraformData(input=template(text), triggers_replace=[fn.upper(text)])
    TerraformData(input=text)  # wrong
    TerraformData(triggers_replace=[text])  # wrong
    blocks.add(PrivateKey, "key", provider=None, algorithm=template(text))
    blocks.add(PrivateKey, "key", provider=None, algorithm=text)  # wrong
    blocks.local("a", text)  # wrong
    blocks.local("a", {text: template(text)})  # wrong
    condition("a == b", text)  # wrong
    fn.upper(template(text))  # wrong
"""


def test_mypy_finds_text_that_nobody_escaped(tmp_path):
    (tmp_path / "typed.py").write_text(TYPED)
    command = [sys.executable, "-m", "mypy", tmp_path / "typed.py"]
    report = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True).stdout
    wrong = [number for number, line in enumerate(TYPED.split("\n"), 1) if line.endswith("# wrong")]
    assert [int(number) for number in re.findall(r"typed.py:(\d+): error", report)] == wrong, report
