import json
import logging
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from django.test import RequestFactory
from django.urls import resolve
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from sayso.monitoring.logs import JsonLines, Readable
from sayso.monitoring.tracing import traced
from tests.support.installation import Installation, eventually

PRIVATE = "a-customers-words"
TOKEN = {"Authorization": "Bearer scrape"}


@pytest.fixture(scope="module")
def collector():
    class Collect(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Collect) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def watched(tmp_path_factory, collector, _model_server):
    """An installation with everything on, after one run of a model call and a failing step."""
    environment = {
        "SAYSO_LOG_FORMAT": "json",
        "SAYSO_METRICS_TOKEN": "scrape",
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
        "OTEL_BSP_SCHEDULE_DELAY": "100",
    }
    _model_server.reset()
    with Installation(tmp_path_factory.mktemp("watched"), environment=environment) as sayso:
        steps = [
            {"id": "greet", "agent": "assistant", "task": "{input.text}"},
            {"id": "trip", "value": "{input.absent}"},
        ]
        sayso.failed = sayso.new_owner(_model_server).run(steps, {"text": PRIVATE})
        yield sayso


def test_a_run_that_ends_leaves_one_line_of_json_without_its_data(watched):
    eventually(lambda: "A run ended" in watched.log())
    lines = [json.loads(line) for line in watched.log().splitlines() if line.startswith("{")]

    [line] = [each for each in lines if each.get("run_id") == watched.failed["run_id"]]
    assert (line["status"], line["step"], line["calls"]) == ("failed", "trip", 1)
    assert PRIVATE not in watched.log()


def test_metrics_need_the_token_and_count_what_happened(watched):
    url = f"{watched.url}/metrics"
    text = httpx2.get(url, headers=TOKEN, verify=False).text
    samples = dict(line.split() for line in text.splitlines() if not line.startswith("#"))

    assert httpx2.get(url, verify=False).status_code == 401
    assert samples['sayso_runs{status="failed"}'] == samples["sayso_model_calls_total"] == "1"
    assert samples['sayso_inbox_entries{kind="run"}'] == samples["sayso_workers"] == "1"
    assert samples["sayso_runs_due"] == "0"
    assert float(samples["sayso_model_cost_dollars_total"]) == pytest.approx(watched.failed["cost"])


@pytest.mark.django_db
def test_there_are_no_metrics_without_a_token(client):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_a_trace_nests_run_step_and_model_call_and_holds_no_text(watched, collector):
    eventually(lambda: b"run example" in b"".join(collector.bodies))
    spans = {
        span.name: span
        for body in collector.bodies
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    }

    assert spans["chat mock"].parent_span_id == spans["step greet"].span_id
    assert spans["step greet"].parent_span_id == spans["run example"].span_id
    assert "missing_reference" in str(spans["step trip"])
    assert watched.failed["run_id"] in str(spans["run example"])
    assert PRIVATE.encode() not in b"".join(collector.bodies)


def test_without_a_collector_a_traced_function_is_the_function_itself():
    async def work():
        pass

    assert traced(lambda: ("work", {}))(work) is work


@pytest.mark.parametrize("formatter", [Readable(), JsonLines()])
def test_no_line_quotes_an_exception_a_path_or_a_librarys_values(formatter, caplog):
    request = RequestFactory().get(f"/api/v1/{PRIVATE}")
    request.resolver_match = resolve(request.path)
    try:
        raise KeyError(PRIVATE) from ValueError(PRIVATE)
    except KeyError as error:
        logging.getLogger("sayso.runs").exception("It met %s", error)
    answered = {"request": request, "status_code": 500}
    logging.getLogger("django.request").error("Error: %s", request.path, extra=answered)
    logging.getLogger("library").error(f"Could not read {PRIVATE}")

    text = "\n".join(map(formatter.format, caplog.records))
    assert PRIVATE not in text
    for kept in ("It met KeyError", "ValueError", "Traceback", "500 at /api/v1/<str:name>"):
        assert kept in text


def test_a_warning_or_an_exception_that_nothing_caught_quotes_nothing():
    careless = """
import logging, sys, threading, warnings
from sayso.monitoring.logs import Readable, log_what_python_would_print
logging.basicConfig()
logging.root.handlers[0].setFormatter(Readable())
log_what_python_would_print()
warnings.warn(sys.argv[1])
threading.Thread(target=int, args=[sys.argv[1]]).start()
{}[sys.argv[1]]
"""
    log = subprocess.run([sys.executable, "-c", careless, PRIVATE], capture_output=True).stderr

    assert PRIVATE not in log.decode()
    for kept in (b"UserWarning at <string>:7", b"ValueError", b"KeyError"):
        assert kept in log
