# From the project's root: docker build --file deploy/Dockerfile --tag callprint:0.3.0 .
FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
WORKDIR /source
COPY LICENSE README.md constraints.txt pyproject.toml ./
COPY callprint callprint
COPY cypher cypher
COPY detector detector
COPY ingest ingest
RUN python -m venv --without-pip /opt/callprint
RUN python -m pip --python /opt/callprint/bin/python install --no-cache-dir --only-binary :all: --constraint constraints.txt .

FROM base
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp --shell /usr/sbin/nologin callprint
COPY --from=build /opt/callprint /opt/callprint
ENV PATH=/opt/callprint/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CALLPRINT_METRICS_HOST=0.0.0.0 \
    CALLPRINT_CONSOLE_HOST=0.0.0.0
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /tmp
EXPOSE 8050 9464
ENTRYPOINT ["callprint"]
CMD ["run"]
