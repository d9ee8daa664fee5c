# From the repository's root: docker build -f deploy/Dockerfile -t dask-mlfs:0.2.0 .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir ".[s3]"

FROM python:3.11-slim
RUN useradd --no-log-init --uid 10001 --create-home dask
COPY --from=build /opt/venv /opt/venv
# Without a writable cache, every process compiles the kernels again.
ENV NUMBA_CACHE_DIR=/tmp/numba
ENV PATH=/opt/venv/bin:$PATH
USER 10001
WORKDIR /data
CMD ["dask-mlfs", "--help"]
