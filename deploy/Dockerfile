# Build from the repository's root: docker build --file deploy/Dockerfile --tag interlock:0.2.0 .
# The base needs Python 3.11 or later with its venv module, and Debian's or Ubuntu's package manager.
ARG BASE=python:3.13-slim-trixie

FROM ${BASE} AS build
RUN python3 -m venv /opt/build && python3 -m venv --without-pip /opt/interlock
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY clients/python/interlock_client clients/python/interlock_client
COPY service service
# pip compiles the modules now, since nothing can be written at run time.
RUN /opt/build/bin/pip --python /opt/interlock/bin/python install \
    --quiet --no-cache-dir --constraint requirements.lock '.[traces]'

FROM ${BASE}
COPY --from=build /opt/interlock /opt/interlock
# Git tells what a command would lose in a mounted workspace.
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends git && rm -rf /var/lib/apt/lists/*
# The official Python images leave the standard library uncompiled, which slows every start and probe.
RUN python3 -m compileall -q -x '/(tests?|site-packages)/' \
    "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && install --directory --owner=10001 --group=10001 --mode=0700 /var/lib/interlock
# On these addresses the server refuses to start until agents need a credential.
# A container's folders are not its agents', except those that INTERLOCK_WORKSPACE names.
ENV PATH=/opt/interlock/bin:/usr/local/bin:/usr/bin:/bin \
    INTERLOCK_LISTEN=0.0.0.0:7411 \
    INTERLOCK_HTTP=0.0.0.0:7412 \
    INTERLOCK_STATE_DIR=/var/lib/interlock \
    INTERLOCK_SHARED_DISK=false \
    INTERLOCK_SIGN_IN_LINK=0
USER 10001:10001
EXPOSE 7411 7412
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["interlock", "health"]
ENTRYPOINT ["interlock"]
CMD ["serve"]
