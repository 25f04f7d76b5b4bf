# Yurt's server, for an existing Nomad cluster. docs/operations.md says how to run it.

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN make dist && mkdir /release /empty && tar -xzf dist/*.tar.gz -C /release --strip-components=1

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /release /opt/yurt
COPY --from=build --chown=65532:65532 /empty /var/lib/yurt
ENV PATH=/opt/yurt:/usr/local/bin:/usr/bin:/bin YURT_DATA_DIR=/var/lib/yurt YURT_LISTEN=:7420 YURT_LOG_FORMAT=json
# So that the root file system can be read-only.
ENV SQLITE_TMPDIR=/var/lib/yurt
USER 65532:65532
VOLUME /var/lib/yurt
EXPOSE 7420
ENTRYPOINT ["yurt"]
CMD ["server"]
