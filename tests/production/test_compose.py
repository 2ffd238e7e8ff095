import re

import yaml

from tests.support.installation import ROOT


def test_compose_passes_on_every_documented_setting():
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("hosting", "monitoring"))
    settings = set(re.findall(r"`((?:SAYSO|OTEL)_[A-Z_]+)`", manual)) - {"SAYSO_HOME"}
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]

    assert len(settings) > 10
    for name in ("web", "worker"):
        assert settings - services[name]["environment"].keys() == set()
