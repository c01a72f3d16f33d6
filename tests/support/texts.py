"""Awkward text, for tests that it arrives as typed."""

import unicodedata

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from kube_addons._kube.yaml.reader import read_documents

PIECES = [
    "$", "%", "{", "}", "${", "%{", "$${", "%%{", "~}", '"', "'", "\\", "\n", "\r", "\t", " ", "#",
    ": ", "---", "no", "1e3", "\u2028", "\ufeff", "e\u0301", "😀", "\nmetadata:\n  annotations:\n    a: b",
]  # fmt: skip
# Less the few that a manifest refuses at synth.
CHARACTERS = st.characters(codec="utf-8", exclude_characters=[*map(chr, range(0x7F, 0xA0)), "\ufffe", "\uffff"])
texts = st.lists(st.sampled_from(PIECES) | st.text(CHARACTERS, max_size=4), max_size=6).map("".join)
batches = st.lists(texts, min_size=60, max_size=60)
data = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e200, 1e200) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)
# Each example runs Terraform once, on a batch of strings.
with_terraform = settings(
    max_examples=4, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck)
)
PAIRS = [first + second for first in PIECES[:14] for second in PIECES[:14]]


def composed(text):
    """Terraform holds every string in Unicode's composed form."""
    return unicodedata.normalize("NFC", text)


def parse(text):
    (document,) = read_documents(text, "text")
    return document.value
