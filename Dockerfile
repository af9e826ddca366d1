# The two images must agree on the C library: the binary links to it.
ARG BUILD_IMAGE=rust:1.95-slim-trixie
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian13:nonroot

FROM ${BUILD_IMAGE} AS build
WORKDIR /src

# The dependencies alone, around an empty crate: this layer lasts until the manifest or the lock file changes.
# Benchmarks are not copied in, so their declarations go.
COPY Cargo.toml Cargo.lock ./
RUN sed -i '/^\[\[bench\]\]/,/^$/d' Cargo.toml \
    && mkdir src && touch src/lib.rs && echo 'fn main() {}' >src/main.rs \
    && cargo build --profile dist --locked \
    && cargo clean --profile dist --package anteroom \
    && rm -r src

COPY src src
RUN cargo build --profile dist --locked && strip target/dist/anteroom

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="anteroom" \
      org.opencontainers.image.description="Admission webhook for Ray and JobSet workloads" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY LICENSE /usr/share/doc/anteroom/LICENSE
COPY --from=build /src/target/dist/anteroom /usr/local/bin/anteroom
# By number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 9443 8081 8080
ENTRYPOINT ["/usr/local/bin/anteroom"]
CMD ["serve"]
