"""What the real CDKTF CLI makes of an app."""

import os
import subprocess

from ..support.apps import PROJECT
from ..support.docs import python_blocks


def test_synth_as_hcl_fails_with_the_reason_and_writes_no_file(toolchain, tmp_path):
    (tmp_path / "main.py").write_text(python_blocks(PROJECT / "README.md")[0])
    (tmp_path / "cdktf.json").write_text('{"language": "python", "app": "python main.py"}')
    environment = {**os.environ, "PATH": toolchain.search_path, "HOME": str(tmp_path), "CI": "1"}
    result = subprocess.run(["cdktf", "synth", "--hcl"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "kube_addons writes Terraform JSON only. Synthesize without --hcl" in result.stdout + result.stderr
    assert list(tmp_path.glob("cdktf.out/stacks/*/cdk.tf*")) == []
