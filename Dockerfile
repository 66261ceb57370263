# Any image with Rust 1.100 or later, a C compiler and a static C library will do.
ARG BUILDER=docker.io/library/rust:1
# Any image with Go will do.
ARG KUSTOMIZE_BUILDER=docker.io/library/golang:1

FROM ${BUILDER} AS build
WORKDIR /build
COPY . .
RUN container/build-static /unlist

# kustomize's own image exists for one architecture only. This version is the last that drops every
# list-like resource, and so the closest to the versions that need a second build.
FROM ${KUSTOMIZE_BUILDER} AS kustomize
RUN CGO_ENABLED=0 GOBIN=/ go install -trimpath -ldflags='-s -w' sigs.k8s.io/kustomize/kustomize/v5@v5.4.3

FROM scratch
LABEL org.opencontainers.image.title="unlist" \
      org.opencontainers.image.description="Splits Kubernetes lists into their members and leaves everything else untouched" \
      org.opencontainers.image.version="0.5.0"
COPY --from=build /unlist /unlist
COPY --from=kustomize /kustomize /usr/local/bin/kustomize
# The second build needs a /tmp that any user can write.
COPY --from=build /writable/ /
# kustomize and kpt ask for this user by name.
COPY container/passwd /etc/passwd
USER nobody
# Where a kustomization's directory is mounted.
WORKDIR /src
ENTRYPOINT ["/unlist"]
