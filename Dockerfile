# Compiled code is reused only on a processor of the same name, so we name a family that every
# host belongs to. Polars needs x86-64-v3 in any case.
FROM python:3.11-slim AS base-amd64
ENV NUMBA_CPU_NAME=x86-64-v3

FROM python:3.11-slim AS base-arm64
ENV NUMBA_CPU_NAME=generic

FROM base-${TARGETARCH} AS base
ENV PATH=/opt/marginline/bin:$PATH \
    NUMBA_CPU_FEATURES="" \
    NUMBA_CACHE_DIR=/opt/marginline/compiled

FROM base AS build
# The extras of a cluster are "[onnx,ray,postgres]".
ARG EXTRAS="[onnx]"
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY service service
RUN python -m venv /opt/marginline \
    && /opt/marginline/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"
RUN marginline compile && chmod -R a+rX "$NUMBA_CACHE_DIR"

FROM base
COPY --from=build /opt/marginline /opt/marginline
RUN useradd --home-dir /data --uid 10001 marginline && install -d -o marginline -m 700 /data
USER 10001
# Nothing else need be writable. Caches go to the home folder, and with no /tmp to write in,
# Python keeps temporary files in the working one.
WORKDIR /data
# Beyond loopback the server always has a key: it makes one in /data unless it is given one.
ENV HOME=/data \
    MARGINLINE_HOST=0.0.0.0 \
    MARGINLINE_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=20s CMD ["marginline", "health"]
CMD ["marginline", "serve"]
