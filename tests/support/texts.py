"""Awkward text, for tests that it arrives as typed."""

import unicodedata
from random import Random

import pytest
from hypothesis import strategies as st

from kube_addons._objects.yaml.reader import read_documents

from .marks import extra_case

PIECES = [
    "$", "%", "{", "}", "${", "%{", "$${", "%%{", "~}", '"', "'", "\\", "\n", "\r", "\t", " ", "#",
    ": ", "---", "no", "1e3", "\u2028", "\ufeff", "e\u0301", "😀", "\nmetadata:\n  annotations:\n    a: b",
]  # fmt: skip
# Less the few that a manifest refuses at synth.
CHARACTERS = st.characters(codec="utf-8", exclude_characters=[*map(chr, range(0x7F, 0xA0)), "\ufffe", "\uffff"])
texts = st.lists(st.sampled_from(PIECES) | st.text(CHARACTERS, max_size=4), max_size=6).map("".join)
data = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e200, 1e200) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)
PAIRS = [first + second for first in PIECES[:14] for second in PIECES[:14]]


def random_batch(seed):
    random = Random(seed)
    ranges = [range(0x7F), range(0xA0, 0x3000), range(0xE000, 0xFFFE), range(0x10000, 0x110000)]

    def piece():
        characters = (chr(random.choice(random.choice(ranges))) for _ in range(random.randint(0, 4)))
        return random.choice([random.choice(PIECES), "".join(characters)])

    return ["".join(piece() for _ in range(random.randint(0, 6))) for _ in range(60)]


def on_batches(*more):
    """Gives a test a ``batch`` of strings for one run of Terraform: the known ones, or random ones as extras."""
    known = pytest.param([*PIECES, *PAIRS, *more], id="known")
    return pytest.mark.parametrize("batch", [known, *(extra_case(random_batch(n), id=f"seed {n}") for n in range(3))])


def composed(text):
    """Terraform holds every string in Unicode's composed form."""
    return unicodedata.normalize("NFC", text)


def parse(text):
    (document,) = read_documents(text, "text")
    return document.value
