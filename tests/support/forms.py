"""One manifest, as editors, shells and other tools save it."""

import json
import textwrap

FIRST = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: first\n"
FIRST += 'data:\n  text: |\n    café\n    ---\n    ...\n  port: "80"\n'
SECOND = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: second\ndata:\n  a: same\n  b: same\n"
CLEAN = f"{FIRST}---\n{SECOND}"
EXPECTED = [
    {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "first"},
        "data": {"text": "café\n---\n...\n", "port": "80"},
    },
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "second"}, "data": {"a": "same", "b": "same"}},
]
_TEXT_FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": "\ufeff" + CLEAN,
    "joined-boms": f"\ufeff{FIRST}---\n\ufeff{SECOND}",
    "no-final-newline": CLEAN.rstrip(),
    "marker-comments": f"--- # note\n{FIRST}---\t# another\n{SECOND}",
    "end-markers": f"---\n{FIRST}...\n---\n{SECOND}...\n",
    "empty-documents": f"---\n---\n# only a comment\n---\n{FIRST}---\n\n---\n{SECOND}---\n",
    "null-document": f"{FIRST}---\nnull\n---\n{SECOND}",
    "directive": f"%YAML 1.1\n---\n{CLEAN}",
    "anchors": CLEAN.replace("a: same\n  b: same", "a: &value same\n  b: *value"),
    "indented": f"{textwrap.indent(FIRST, '  ')}---\n{textwrap.indent(SECOND, '    ')}",
    "comment-in-metadata": CLEAN.replace("metadata:\n", "metadata: # who\n# at the margin\n"),
    "json": "\n---\n".join(json.dumps(item, indent=2) for item in EXPECTED),
    "json-stream": "\n".join(json.dumps(item, indent="\t") for item in EXPECTED),
    "list": json.dumps({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": EXPECTED}),
}
FORMS = {
    **{name: text.encode() for name, text in _TEXT_FORMS.items()},
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
}

BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
