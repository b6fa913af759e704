# Adds Stoker to an image, for the agents of --pool kubernetes. See docs/kubernetes.md.
#
#   ./package
#   podman build --file Containerfile --build-arg BASE=YOUR-IMAGE --tag NEW-IMAGE dist
#
# BASE has your programs. Stoker needs glibc 2.28, bash 4.4 and coreutils in it, so Alpine will not do.
ARG BASE=debian:12-slim
FROM ${BASE}

# ADD unpacks the archive with its times, which the JVM compares before it uses its start-up cache.
ADD stoker-*.tar.gz /opt/
ENV PATH=/opt/stoker/bin:${PATH}

# An unfit base, or an archive for another kind of processor, fails here and not in a pod.
RUN ["stoker", "--version"]
CMD ["stoker", "--help"]
