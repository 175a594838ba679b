# Build it from the top of the repository. It runs on the CPU.
FROM python:3.12-slim

WORKDIR /opt/pearl-agent
COPY pyproject.toml README.md LICENSE ./
COPY .ci/install.py .ci/
COPY pearl_agent pearl_agent
COPY eval eval
COPY prompts prompts
COPY tools tools
RUN PIP_NO_CACHE_DIR=1 UV_NO_CACHE=1 python .ci/install.py \
    && useradd --uid 1000 --create-home --home-dir /data pearl

# The memory, its token, pearl.toml and the downloaded models.
USER 1000
WORKDIR /data
VOLUME /data
ENV HOME=/data PEARL_MEMORY=/data/memory

EXPOSE 8420
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8420/health')"]
ENTRYPOINT ["pearl", "serve", "--host", "0.0.0.0"]
