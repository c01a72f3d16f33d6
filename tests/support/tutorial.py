"""Does what docs/tutorial.md tells its reader to do."""

import os
import re
import subprocess

from .apps import PROJECT

PAGE = PROJECT / "docs/tutorial.md"


def follow_tutorial(folder, environment):
    """Checks each output that the page shows. UPDATE_CONTRACT=1 puts them there."""
    app = folder / "main.py"

    def run(command):
        result = subprocess.run(["sh", "-ec", command], cwd=folder, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return re.sub(r"sha1:\w{40}", "sha1:<commit>", result.stdout)

    def step(block):
        kind, text = block.groups()
        if kind == "python":
            app.write_text(text)
        elif kind == "diff":
            old, new = (line[1:] for line in text.splitlines())
            app.write_text(app.read_text().replace(old, new))
        elif kind == "sh":
            run(text)
        elif kind == "console":
            prompt = text.partition("\n")[0]
            text = f"{prompt}\n{run(prompt.removeprefix('$ '))}"
        return f"```{kind}\n{text}```"

    followed = re.sub(r"(?ms)^```(\w+)\n(.*?)^```", step, PAGE.read_text())
    if os.environ.get("UPDATE_CONTRACT"):
        PAGE.write_text(followed)
    assert followed == PAGE.read_text()
