# From the repository's root: docker build --file deploy/Dockerfile --tag kernelgate:0.1.0 .

# Any glibc image with Python 3.11 and its venv module.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/kernelgate \
    && /opt/kernelgate/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt ".[server]" \
    && /opt/kernelgate/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
COPY --from=build /opt/kernelgate /opt/kernelgate
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp kernelgate \
    && install --directory --owner kernelgate --group kernelgate /data
# Nothing is written outside /tmp, and /data when no bucket and database are named, so the root can be read-only.
# With this address the server starts only when it is given TLS and a token, or --insecure.
ENV PATH=/opt/kernelgate/bin:$PATH \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/numba \
    PYTHONUNBUFFERED=1 \
    KERNELGATE_DATA_DIR=/data \
    KERNELGATE_LISTEN=0.0.0.0:8500
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 8500
ENTRYPOINT ["kernelgate"]
CMD ["serve"]
