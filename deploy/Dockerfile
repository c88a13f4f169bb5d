# Build from the repository's root: docker build -f deploy/Dockerfile --target server .

FROM python:3.11.16-slim-trixie AS dependencies
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
RUN --mount=source=deploy/requirements.txt,target=/src/deploy/requirements.txt \
    pip install -r /src/deploy/requirements.txt

# The only stage with torch. It downloads the pretrained models, so nothing does when it runs.
FROM dependencies AS export
RUN pip install --index-url https://download.pytorch.org/whl/cpu torch==2.13.0
RUN --mount=target=/src \
    pip install "/src[local]" \
    && glyphpress export all -o /models \
    && chmod -R a+rX /models

# This release has PyTorch 2.14.0a0. It must not be older than the exporter's.
FROM nvcr.io/nvidia/tritonserver:26.08-py3 AS triton
COPY --from=export /models /models
ENV HOME=/tmp
USER 1000:1000
CMD ["tritonserver", "--model-repository=/models"]

# The gateway and the three services. They write only under /tmp.
FROM dependencies AS server
RUN --mount=target=/src \
    pip install "/src[server]" \
    && useradd --uid 10001 --user-group --home-dir /tmp glyphpress
COPY --from=export /models /models
ENV GLYPHPRESS_MODELS=/models \
    GLYPHPRESS_CACHE=/tmp/cache \
    GLYPHPRESS_DATA=/tmp/data \
    NUMBA_CACHE_DIR=/tmp/numba
USER 10001:10001
ENTRYPOINT ["glyphpress"]

# For a layout service that searches on a GPU. Both builds of FAISS own the module `faiss`.
FROM server AS server-faiss-gpu
USER 0
RUN --mount=target=/src \
    pip uninstall -y faiss-cpu \
    && pip install -r /src/deploy/requirements-faiss-gpu.txt
USER 10001:10001
