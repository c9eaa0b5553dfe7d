# PGPASSWORD=... docker compose -f compose.cluster.example.yaml up; then: docker compose ... exec tickd tickd status
services:
  db:
    image: postgres:17
    environment:
      POSTGRES_USER: tickd
      POSTGRES_PASSWORD: ${PGPASSWORD:?choose a password}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username tickd
      interval: 2s
    restart: unless-stopped

  tickd:
    image: tickd  # docker build -t tickd .
    pull_policy: never
    environment:
      TICKD_DB: postgresql://tickd@db/tickd
      PGPASSWORD: ${PGPASSWORD:?choose a password}
    depends_on:
      db:
        condition: service_healthy
    deploy:
      replicas: 3
    read_only: true
    tmpfs: /tmp
    restart: unless-stopped
    stop_grace_period: 75s  # Above shutdown_timeout, so that running jobs can finish.

volumes:
  data:
