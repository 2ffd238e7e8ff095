"""With SAYSO_TEST_POSTGRESQL set to a server's URL, every test's database is made there."""

import os
import uuid

import psycopg

SERVER = os.environ.get("SAYSO_TEST_POSTGRESQL")


def new_database(server=SERVER, like="template1"):
    """The URL of a new database: empty, or a copy of the one named."""
    name = f"sayso_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {like}")
    return f"{server}/{name}"


def drop_database(url):
    server, _, name = url.rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


def has_database(name):
    with psycopg.connect(f"{SERVER}/postgres") as connection:
        return connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).rowcount


def rename_database(url, name):
    server, _, old_name = url.rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {old_name} RENAME TO {name}")
