import json
import re
import shutil
import subprocess

import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase
from support import ROOT

from glyphpress.runtime import calls, metrics

PROMETHEUS, GRAFANA = ROOT / "deploy/prometheus", ROOT / "deploy/grafana"
(GROUP,) = yaml.safe_load((PROMETHEUS / "alerts.yaml").read_text())["groups"]
DASHBOARD = json.loads((GRAFANA / "dashboards/glyphpress.json").read_text())
PANELS = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
QUERIES = PANELS + [rule["expr"] for rule in GROUP["rules"]]

SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_sum", "_count"]}
OURS = {
    metric._name + suffix: {*metric._labelnames, *(["le"] if suffix == "_bucket" else [])}
    for metric in vars(metrics).values()
    if isinstance(metric, MetricWrapperBase)
    for suffix in SUFFIXES[metric._type]
}
PROCESS = {"process_resident_memory_bytes", "process_start_time_seconds"}
GPU = {"nv_gpu_memory_used_bytes", "nv_gpu_utilization"}
TARGET_LABELS = {"instance", "job", "namespace"}


@pytest.fixture
def promtool(needs):
    needs(shutil.which("promtool"), "promtool is not installed")

    def run(*words):
        done = subprocess.run(["promtool", *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def names(query):
    return set(re.findall(r"\b(?:glyphpress|process|nv)_\w+", query))


def test_the_configuration_is_valid_and_the_alerts_fire_when_they_should(promtool):
    promtool("check", "config", PROMETHEUS / "prometheus.yaml")
    promtool("test", "rules", PROMETHEUS / "alerts.test.yaml")


def test_every_alert_is_seen_to_fire_and_is_in_the_manual():
    cases = yaml.safe_load((PROMETHEUS / "alerts.test.yaml").read_text())["tests"]
    checks = [check for case in cases for check in case["alert_rule_test"]]
    fired = {check["alertname"] for check in checks if "exp_alerts" in check}
    told = set(re.findall(r"`(Glyphpress\w+)`", (ROOT / "docs/monitoring.md").read_text()))
    assert {rule["alert"] for rule in GROUP["rules"]} == fired == told


def test_the_dashboard_s_queries_parse(promtool, tmp_path):
    filled = (query.replace("$__rate_interval", "1m") for query in PANELS)
    rules = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(filled)]
    (file := tmp_path / "rules.yaml").write_text(json.dumps({"groups": [GROUP | {"rules": rules}]}))
    promtool("check", "rules", file)


def test_queries_name_only_metrics_and_labels_that_exist():
    """test_compose.py looks for the `nv_inference` ones in a running Triton."""
    for query in QUERIES:
        used = names(query)
        assert used, query
        assert {name for name in used if "nv_inference" not in name} <= {*OURS, *PROCESS, *GPU}
        if used <= OURS.keys():
            grouped = " ".join(re.findall(r"\b(?:by|on) \((.*?)\)", query)).replace(",", " ")
            labels = {*grouped.split(), *re.findall(r'(\w+)[=!][~]?"', query)} - TARGET_LABELS
            assert all(labels <= OURS[name] for name in used), query


def test_every_metric_is_on_the_dashboard_and_in_the_manual():
    manual = (ROOT / "docs/monitoring.md").read_text()
    for family in {re.sub("_(bucket|sum|count)$", "", name) for name in OURS}:
        assert family in " ".join(PANELS)
        assert f"`{family}`" in manual


def test_long_calls_are_kept_apart_from_small_ones():
    (listed,) = set(re.findall(r'method[=!]~"(.*?)"', " ".join(QUERIES)))
    assert set(listed.split("|")) == calls.LONG | {"ExportExamples"}
