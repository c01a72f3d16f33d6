"""Upgrades that Helm cannot make from its own record of a release, and the printed commands that mend that."""

import pytest

from ..support import samples
from ..support.apps import together
from ..support.charts import Chart
from ..support.commands import entries_in, live_diff, run_printed, unready
from ..support.edits import failure
from ..support.marks import slow

PORTS = """
  - {name: web, KEY: 80}
  - {name: tcp, KEY: 53, protocol: TCP}
{{- if .Values.udp }}
  - {name: udp, KEY: 53, protocol: UDP}
{{- end }}
"""


def with_ports():
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: names}\nspec:\n  type: NodePort\n  ports:"
    web = samples.workload("web")
    web["spec"]["template"]["spec"]["containers"][0]["ports"] = "PORTS"
    listed = PORTS.replace("KEY", "containerPort").replace("\n  -", "\n        -")
    return {
        "templates/service.yaml": service + PORTS.replace("KEY", "port"),
        "templates/web.yaml": samples.dump([web]).replace(" PORTS", listed),
    }


@slow
@pytest.mark.long
def test_shared_port_numbers_and_apis_that_go_stop_the_plan_and_the_printed_repair_loses_nothing(rig):
    names, versioned, dropped = (Chart(rig, name) for name in ("names", "versioned", "dropped"))
    names.publish(with_ports())
    counted = samples.dump([samples.config_map("NAME")]).replace("NAME", "run-{{ .Release.Revision }}")
    for version, api in (("1.0.0", "v1"), ("2.0.0", "v2")):
        crd = versioned.crd("Widget", "v1", "v2")
        for served in crd["spec"]["versions"]:
            served |= {"served": served["name"] == api, "storage": served["name"] == api}
        widget = samples.thing(f"{versioned.group}/{api}", "Widget", "first")
        versioned.publish({"crds/a.yaml": crd, "templates/a.yaml": widget, "templates/run.yaml": counted}, version)
    dropped.publish({"templates/a.yaml": dropped.thing("Gadget")})
    dropped.publish({}, "2.0.0")
    rig.apply_as("operator", dropped.crd("Gadget"))
    rig.await_crds()

    def app(version, *, udp):
        return together(names.app(values={"udp": udp}), versioned.app(version=version), dropped.app(version=version))

    def ports():
        (container,) = rig.get("deployment", "web", "names")["spec"]["template"]["spec"]["containers"]
        lists = (rig.get("service", "names", "names")["spec"]["ports"], container["ports"])
        return [[(port["name"], port["protocol"]) for port in listed] for listed in lists]

    def lasting():
        node_port = rig.get("service", "names", "names")["spec"]["ports"][1]["nodePort"]
        return rig.uids("services,deployments,widgets"), node_port

    rig.apply(app("1.0.0", udp=True))
    both, before = ports(), lasting()
    rig.kubectl("delete", "crd", f"gadgets.{dropped.group}")
    assert "First run: kube-addons repair dropped/dropped" in unready(rig)["Helm release dropped/dropped"]
    message = failure(rig.load(app("2.0.0", udp=False)).plan)
    assert "dropped.example.com/v1/Gadget is no longer served" in failure(rig.workspace.destroy)
    assert run_printed(rig, message) == 4

    found = entries_in(live_diff(rig, "--format=json"))
    assert {("deleted", "ConfigMap", "versioned/run-1"), ("created", "ConfigMap", "versioned/run-2")} <= found.keys()
    rig.deploy(app("2.0.0", udp=False))
    assert (ports(), lasting()) == ([listed[:2] for listed in both], before)

    assert run_printed(rig, failure(rig.load(app("2.0.0", udp=True)).plan)) == 2
    rig.deploy(app("2.0.0", udp=True))
    assert (ports(), lasting(), unready(rig)) == (both, before, {})
