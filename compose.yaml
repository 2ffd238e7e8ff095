# Put SAYSO_PUBLIC_URL, SAYSO_SECRET_KEY and POSTGRES_PASSWORD in a file named .env beside this one.
# The settings without a value below are passed on if they are there too.
x-sayso: &sayso
  build:
    context: .
    args: [EXTRAS]
  init: true
  restart: unless-stopped
  # Longer than the 25 seconds that calls in flight get to finish.
  stop_grace_period: 40s
  environment:
    SAYSO_PUBLIC_URL: ${SAYSO_PUBLIC_URL:?the address that people use}
    SAYSO_SECRET_KEY: ${SAYSO_SECRET_KEY:?a long random value}
    SAYSO_DATABASE_URL: postgresql://sayso:${POSTGRES_PASSWORD:?letters and digits}@database/sayso
    SAYSO_FALLBACK_KEYS:
    SAYSO_ALLOW_PRIVATE:
    SAYSO_SMTP_URL:
    SAYSO_MAIL_FROM:
    SAYSO_CALLS_PER_MINUTE:
    SAYSO_CLIENT_DOCUMENTS:
    SAYSO_LOG_FORMAT:
    SAYSO_LOG_LEVEL:
    SAYSO_METRICS_TOKEN:
    OTEL_EXPORTER_OTLP_ENDPOINT:
    OTEL_EXPORTER_OTLP_HEADERS:
    OTEL_SERVICE_NAME:
  # Named, so that the backup which `restore --replace` makes outlasts its container.
  volumes: ["data:/data"]
  depends_on:
    database:
      condition: service_healthy

services:
  web:
    <<: *sayso
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *sayso
    command: [worker]
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sayso
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?letters and digits}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sayso]
      interval: 2s
      retries: 30

volumes:
  data:
  database:
