"""Most tests share one real server and one scripted model, and each has an account of its own."""

import os
import shutil

import pytest
from django.db import connections

from tests.support import postgresql
from tests.support.installation import Installation
from tests.support.migrated import migrated
from tests.support.model_server import ModelServer


def pytest_xdist_auto_num_workers():
    """More than there are cores, since many tests wait for a lease, a timer or a model."""
    return min(os.cpu_count() + 3, 8)


@pytest.fixture(scope="session")
def django_db_setup():
    """For the tests that use Django in their own process."""
    settings = connections["default"].settings_dict
    if postgresql.SERVER:
        url = postgresql.new_database(like=migrated(on_postgresql=True))
        settings["NAME"] = url.rpartition("/")[2]
        yield
        postgresql.drop_database(url)
    else:
        shutil.copy(migrated(on_postgresql=False), settings["NAME"])
        yield


@pytest.fixture(scope="session")
def sayso(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("sayso")) as installation:
        yield installation
        assert "Traceback" not in installation.log(), installation.log()


@pytest.fixture
def own_sayso(tmp_path, request):
    """For a test that kills or restarts the server. An indirect parameter is its environment."""
    with Installation(tmp_path, environment=getattr(request, "param", None)) as installation:
        yield installation


@pytest.fixture(scope="session")
def _model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def model(_model_server):
    _model_server.reset()
    return _model_server


@pytest.fixture
def owner(sayso, model):
    """Signed in to a new account, whose alias `default` is the scripted model."""
    yield (owner := sayso.new_owner(model))
    # Its runs and schedules would go on calling the model during the tests that follow.
    owner.post("stop_everything")


@pytest.fixture
def key(owner):
    """With the default scopes."""
    return owner.new_key()
