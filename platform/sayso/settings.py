"""Django settings. Hosts configure Sayso through the SAYSO_* variables, never by editing this."""

import os
from logging import LogRecord
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from sayso.home import data_folder, fallback_keys, secret_key
from sayso.monitoring.logs import OWN_LOGGERS, JsonLines, Readable

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates, static and docs inside the package; a checkout has them at its root.
RESOURCES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent.parent

SAYSO_HOME = data_folder()
PUBLIC_URL = (os.environ.get("SAYSO_PUBLIC_URL") or "http://127.0.0.1:8000").rstrip("/")
ALLOW_PRIVATE = os.environ.get("SAYSO_ALLOW_PRIVATE", "").replace(",", " ").split()
CLIENT_DOCUMENTS = os.environ.get("SAYSO_CLIENT_DOCUMENTS") == "1"
SECRET_KEY = secret_key(SAYSO_HOME)
SECRET_KEY_FALLBACKS = fallback_keys(SAYSO_HOME)
SMTP_URL = os.environ.get("SAYSO_SMTP_URL", "")
MAIL_FROM = os.environ.get("SAYSO_MAIL_FROM", "")
METRICS_TOKEN = os.environ.get("SAYSO_METRICS_TOKEN", "")
CALLS_PER_MINUTE = os.environ.get("SAYSO_CALLS_PER_MINUTE") or "20000"

_public = urlsplit(PUBLIC_URL)
_https = _public.scheme == "https"
DEBUG = False
ALLOWED_HOSTS = [_public.hostname or "localhost", "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
if _https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    # Preload lists take no host with less than a year, so nothing here outlasts the week.
    SECURE_HSTS_SECONDS = 7 * 24 * 3600
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
# A page may have a field for each tool of a connector, or each schedule in a review.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_ace",
    "django_cotton",
    "django_htmx",
    "django_q",
    "sayso.outbound",
    "sayso.accounts",
    "sayso.registry",
    "sayso.inbox",
    "sayso.spend",
    "sayso.reviews",
    "sayso.runs",
    "connectors",
    "agents",
    "agents.conversations",
    "agents.library",
    "agents.guidance",
    "agents.knowledge",
    "agents.memory",
    "agents.skills",
    "sales",
    "sales.messaging",
    "routines",
    "design_sessions",
    "onboarding",
    "mcp_gateway",
    "sayso.installation",
    "sayso.dashboard",
]
if not os.environ.get("SAYSO_IS_WORKER"):
    INSTALLED_APPS.append("django.contrib.admin.apps.SimpleAdminConfig")

MIDDLEWARE = [
    "sayso.accounts.proxy.behind_tls_proxy",
    "django.middleware.security.SecurityMiddleware",
    "mcp_gateway.views.mcp.ahead_of_pages",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "sayso.dashboard.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "sayso.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [RESOURCES / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "sayso.dashboard.pages.viewer",
            ],
            "builtins": ["sayso.dashboard.templatetags.dashboard"],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [RESOURCES / "static"]
WHITENOISE_USE_FINDERS = True

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3"}
_database["NAME"] = SAYSO_HOME / "sayso.sqlite3"
if _url := os.environ.get("SAYSO_DATABASE_URL"):
    try:
        _database = dict(dj_database_url.parse(_url))
    except ValueError:
        raise ImproperlyConfigured(
            "SAYSO_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME. "
            "In a password, write / # ? and @ as %2F %23 %3F and %40."
        ) from None
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "sayso.sqlite"
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        # Taking the write lock up front makes a transaction wait its turn instead of failing.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
elif _database["ENGINE"].endswith("postgresql"):
    # Without these, a cut link would hang a process, and a frozen one would keep its locks.
    _idle_s = 10 if os.environ.get("SAYSO_IS_WORKER") else 120
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        "tcp_user_timeout": 10_000,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        # The server must probe too: a session that is cut off partway through a statement is not
        # idle, and would keep its locks for hours.
        "options": f"-c idle_in_transaction_session_timeout={_idle_s}s -c tcp_user_timeout=10s"
        " -c tcp_keepalives_idle=5 -c tcp_keepalives_interval=2 -c tcp_keepalives_count=3",
        **_database.get("OPTIONS", {}),
    }
    _database |= {"ENGINE": "sayso.postgresql", "CONN_HEALTH_CHECKS": True}
else:
    raise ImproperlyConfigured("SAYSO_DATABASE_URL must name a SQLite or PostgreSQL database.")
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

SESSION_ENGINE = "sayso.accounts.sessions"
AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 3600
LOGIN_URL, LOGIN_REDIRECT_URL = "login", "home"
CSRF_FAILURE_VIEW = "sayso.dashboard.views.errors.csrf_failure"
REST_FRAMEWORK = {"UNAUTHENTICATED_USER": None}

Q_CLUSTER = {
    "name": "sayso",
    "orm": "default",
    "poll": 0.25,
    # Tasks only send mail. One whose worker died is taken again after `retry` seconds.
    "timeout": 600,
    "retry": 660,
    "queue_limit": 1,
    "save_limit": -1,
    "ack_failures": True,
    "scheduler": False,
    # A worker holds runs, so it is never recycled, and it starts the sandbox's processes.
    "recycle": 2**62,
    "daemonize_workers": False,
    "log_level": "WARNING",
}

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False


def _without_traceback(record: LogRecord) -> bool:
    """Any stranger can send a foreign Host, and where it was noticed tells nobody anything."""
    record.exc_info = None
    return True


def _choice(variable: str, default: str, *others: str) -> str:
    value = (os.environ.get(variable) or default).lower()
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{variable} must be one of: {', '.join((default, *others))}.")
    return value


_log_format = _choice("SAYSO_LOG_FORMAT", "text", "json")
_log_level = _choice("SAYSO_LOG_LEVEL", "info", "warning", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": Readable}, "json": {"()": JsonLines}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": _log_level} for name in OWN_LOGGERS},
        "django.request": {"level": "ERROR"},
        **{
            f"django.security.{refusal}": {"filters": [_without_traceback]}
            for refusal in (
                "DisallowedHost",
                "RequestTooLarge",
                "TooManyFieldsSent",
                "TooManyFilesSent",
            )
        },
    },
}
