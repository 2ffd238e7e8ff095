FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
COPY . /source
# Such as [tracing].
ARG EXTRAS=""
RUN uv venv /opt/sayso \
    && uv pip install --no-cache --compile-bytecode --python /opt/sayso "/source$EXTRAS"

FROM python:3.11-slim
RUN useradd --create-home sayso && install --directory --owner sayso --mode 700 /data
COPY --from=build /opt/sayso /opt/sayso
ENV PATH="/opt/sayso/bin:$PATH" SAYSO_HOME=/data
USER sayso
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["sayso"]
CMD ["serve", "--host", "0.0.0.0"]
