# Both images exist for x86-64 and Arm. The launcher fetches the toolchain with micromamba.
FROM mambaorg/micromamba:2 AS micromamba
FROM debian:12
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates clangd-22 git less libstdc++-12-dev \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --shell /bin/bash student
