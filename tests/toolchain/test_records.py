"""Records in a workspace that is quick enough to apply several times in one second."""

from contextlib import nullcontext

import pytest

from kube_addons._terraform.expressions import SELF
from kube_addons._terraform.memory import NOW, is_new
from kube_addons.sandbox import TerraformError


@pytest.mark.parametrize("fails", [False, True])
def test_a_record_is_old_in_the_plan_after_the_apply_that_made_it(offline_workspace, fails):
    is_old = {"condition": (~is_new(SELF.attr("input"))).to_json(), "error_message": "It is taken for new."}
    record = {"input": NOW.to_json(), "lifecycle": {"ignore_changes": ["input"]}}
    checked = {**record, "lifecycle": {**record["lifecycle"], "postcondition": [is_old]}}
    # The id is unknown to the plan, so it is the apply that fails, after it has made the record.
    failure = {"input": "${tonumber(terraform_data.record.id)}"} if fails else {}
    for _ in range(3):
        offline_workspace.load({"resource": {"terraform_data": {"record": record, "next": failure}}})
        with pytest.raises(TerraformError, match="tonumber") if fails else nullcontext():
            offline_workspace.apply("-replace=terraform_data.record")
        offline_workspace.load({"resource": {"terraform_data": {"record": checked}}})
        assert "terraform_data.record" not in [change.address for change in offline_workspace.plan().changes]
