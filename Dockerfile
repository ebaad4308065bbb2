FROM python:3.11-slim AS build
# The extras of a cluster are "[onnx,ray,postgres]".
ARG EXTRAS="[onnx]"
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY service service
RUN python -m venv /opt/marginline \
    && /opt/marginline/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"

FROM python:3.11-slim
COPY --from=build /opt/marginline /opt/marginline
RUN useradd --create-home --uid 10001 marginline && install -d -o marginline -m 700 /data
USER 10001
WORKDIR /home/marginline
# Beyond loopback the server always has a key: it makes one in /data unless it is given one.
ENV PATH=/opt/marginline/bin:$PATH \
    MARGINLINE_HOST=0.0.0.0 \
    MARGINLINE_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
CMD ["marginline", "serve"]
