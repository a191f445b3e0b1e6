# Three stock NATS servers as a hub: TEAM_PASSWORD=... docker compose up -d
# They have no TLS, so their ports are on loopback. Add a tls block to nats.conf before opening them.
x-server: &server
  image: nats:2-alpine
  command: ["--config", "/etc/nats/nats.conf"]
  restart: unless-stopped
  healthcheck:
    test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8222/healthz"]
    interval: 10s

# The server parses each value as a piece of configuration, hence the inner quotes.
x-environment: &environment
  CLIENT_LISTEN: '"0.0.0.0:4222"'
  ROUTE_LISTEN: '"0.0.0.0:6222"'
  MONITOR_LISTEN: '"127.0.0.1:8222"'
  ROUTES: '["nats://nats1:6222", "nats://nats2:6222", "nats://nats3:6222"]'
  STORE_DIR: '"/data"'
  TEAM_PASSWORD: '"${TEAM_PASSWORD:?set TEAM_PASSWORD}"'

services:
  nats1:
    <<: *server
    environment:
      <<: *environment
      SERVER_NAME: nats1
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "nats1:/data"]
  nats2:
    <<: *server
    environment:
      <<: *environment
      SERVER_NAME: nats2
    ports: ["127.0.0.1:4223:4222"]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "nats2:/data"]
  nats3:
    <<: *server
    environment:
      <<: *environment
      SERVER_NAME: nats3
    ports: ["127.0.0.1:4224:4222"]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "nats3:/data"]

volumes:
  nats1:
  nats2:
  nats3:
