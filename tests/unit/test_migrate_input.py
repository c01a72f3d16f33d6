"""What `migrate` makes of its input files."""

import json

import pytest

from ..support import legacy
from ..support.apps import run_app
from ..support.commands import in_process

GOOD = json.dumps(legacy.state(legacy.source_controller()[1]))
TWICE = json.dumps(legacy.state(*(legacy.source_controller(f'module.cluster["{name}"]')[1] for name in ("a", "b"))))


def migrate(tmp_path, state, *arguments):
    (tmp_path / "old.tfstate").write_bytes(state if isinstance(state, bytes) else state.encode())
    return in_process("migrate", "--state", "old.tfstate", "--out", "app", *arguments, cwd=tmp_path)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (GOOD[:-40], "cut short or is not JSON"),
        ("", "cut short or is not JSON"),
        (b"PK\x03\x04\xff\xfe", "cut short or is not JSON"),
        ('{"format_version": "1.0", "values": {}}', "not a Terraform state of format 4"),
        ('{"encrypted_data": "x"}', "is encrypted"),
        (json.dumps(legacy.state({"mode": "managed"})), "is damaged"),
        (json.dumps(legacy.state(legacy.entry("aws_vpc.main", "hashicorp/aws"))), "none of the five modules"),
        (
            json.dumps(legacy.state(legacy.entry("helm_release.tigera-operator", "hashicorp/helm"))),
            "module.addons is not as the module writes it",
        ),
        (TWICE, "one at a time with --module"),
    ],
)
def test_a_bad_state_gets_a_clear_error_and_no_output(tmp_path, state, message):
    result = migrate(tmp_path, state)
    assert (result.returncode, result.stdout, message in result.stderr) == (2, "", True), result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["old.tfstate"]


def test_a_folder_in_use_is_not_overwritten(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/main.py").write_text("mine")
    assert "not an empty folder" in migrate(tmp_path, GOOD).stderr
    assert (tmp_path / "app/main.py").read_text() == "mine"


def test_one_of_two_modules_is_taken_from_a_state_that_powershell_saved(tmp_path):
    result = migrate(tmp_path, TWICE.encode("utf-16"), "--module", 'module.cluster["b"]')
    actions = {line.split()[0].split(".kubernetes")[0]: line.split()[-1] for line in result.stdout.splitlines()[1:3]}
    assert actions == {'module.cluster["b"]': "adopt", 'module.cluster["a"]': "stay"}
    assert (tmp_path / "app/terraform.addons.tfstate").stat().st_mode & 0o777 == 0o600


def test_a_broken_variable_file_is_named_and_not_quoted(tmp_path):
    (tmp_path / "old.tfvars").write_text('a = 1\ntoken = "marker" "marker"\n')
    result = migrate(tmp_path, GOOD, "--var-file", "old.tfvars")
    assert (result.returncode, result.stderr) == (2, "kube-addons: old.tfvars:2: this is not a valid variable file.\n")
    assert not (tmp_path / "app").exists()


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_variables_that_no_module_takes_are_named(tmp_path, line_end):
    text = '\ufeff# A note\nlog_level = "debug"\nregion = <<-EOT\n  eu\n  EOT\n'
    (tmp_path / "old.tfvars").write_bytes(text.replace("\n", line_end).encode())
    assert "no migrated module takes them: region." in migrate(tmp_path, GOOD, "--var-file", "old.tfvars").stdout


def test_passwords_in_urls_and_sensitive_values_become_variables(tmp_path):
    attributes = {"name": "calico", "namespace": "calico", "chart": "tigera-operator", "version": "v3.32.1"}
    release = legacy.entry(
        "helm_release.tigera-operator",
        "hashicorp/helm",
        **attributes,
        repository="https://u:marker@example.com/charts",
        values=["a: marker"],
    )
    release["instances"][0]["sensitive_attributes"] = [[{"type": "get_attr", "value": "values"}]]
    result = migrate(tmp_path, json.dumps(legacy.state(release)))
    assert "marker" not in (tmp_path / "app/main.py").read_text() + result.stdout
    assert "calico-values.yaml" in (tmp_path / "app/.gitignore").read_text()
    declared = run_app("main.py", tmp_path / "app/out", TF_VAR_calico_chart_0="https://u:marker@example.com/charts")[
        "addons"
    ]["variable"]
    assert sorted(name for name, body in declared.items() if body.get("sensitive")) == [
        "calico_chart_0",
        "calico_values",
    ]
