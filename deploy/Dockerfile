# The hub. From the repository's root: docker build -f deploy/Dockerfile -t agentsync .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/agentsync ./cmd/agentsync && mkdir /out/data

FROM scratch
COPY --from=build /out/agentsync /usr/local/bin/agentsync
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV AGENTSYNC_HOME=/data HOME=/data PATH=/usr/local/bin
VOLUME /data
EXPOSE 7422 7423
ENTRYPOINT ["agentsync", "hub", "--health", ":7423"]
