"""Off Linux, the sandbox's commands say so, and `diff` works."""

import json
import subprocess
import sys

import pytest

# As on a Mac or Windows, where the C library has no prctl, and on the second there is no fcntl.
ELSEWHERE = """
import asyncio, ctypes, subprocess, sys, urllib.request, warnings
with warnings.catch_warnings(action="ignore"):
    import asyncssh, rattler
sys.platform, ctypes.CDLL = "darwin", lambda name: object()
sys.modules["fcntl"] = None
"""
COMMAND = "from kube_addons._commands import main\nsys.exit(main(sys.argv[1:]))"


def elsewhere(script, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", ELSEWHERE + script, *arguments], capture_output=True, text=True, **options
    )


@pytest.mark.parametrize("command", ["rehearse", "sandbox"])
def test_a_command_of_the_sandbox_says_that_it_needs_linux(command):
    result = elsewhere(COMMAND, command)
    assert (result.returncode, result.stderr.partition(".")[0]) == (2, "kube-addons: The sandbox runs on Linux only")


def test_the_package_imports_and_only_a_start_fails():
    result = elsewhere("from kube_addons.sandbox import Sandbox\nprint('imported')\nSandbox().__enter__()")
    assert (result.stdout, result.stderr.splitlines()[-1].partition(": ")[2]) == (
        "imported\n",
        "The sandbox runs on Linux only.",
    )


@pytest.mark.parametrize(
    ("content", "status", "printed"),
    [
        (json.dumps({"planned_values": {}}), 0, "plan: no changes"),
        (json.dumps({"planned_values": {}, "errored": True}), 1, "This plan failed"),
        (json.dumps({"values": {}}), 1, "not what `terraform show -json` prints of a saved plan"),
        ("Plan: 1 to add", 1, "The input is not JSON"),
    ],
)
def test_diff_needs_neither_linux_nor_the_sandbox_nor_node(content, status, printed):
    blocked = "sys.modules.update(dict.fromkeys(['cdktf', 'kube_addons.sandbox']))\n"
    result = elsewhere(blocked + COMMAND, "diff", "-", "--detailed-exitcode", input=content)
    assert (result.returncode, printed in result.stdout + result.stderr) == (status, True), result.stderr
