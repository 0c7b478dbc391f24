# One front end on a Redis that keeps its data. docs/install.md has the steps.
name: usher

services:
  usher:
    image: localhost/usher
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      USHER_REDIS: redis://redis:6379
      USHER_ADMIN_KEY: ${USHER_ADMIN_KEY:?set it to a long random text, such as that of openssl rand -hex 24}
    ports:
      - ${USHER_PUBLISH:-127.0.0.1:8470}:8470
    volumes:
      - builds:/data
    read_only: true
    cap_drop: [ALL]
    # usher answers the requests under way for up to 10 s.
    stop_grace_period: 15s
    restart: unless-stopped
    depends_on:
      redis:
        condition: service_healthy

  # It has no password, so it must stay unpublished.
  redis:
    image: redis:7
    command: [redis-server, --appendonly, "yes", --appendfsync, everysec, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      # While Redis loads its data it answers with an error, which only -e turns into an exit code.
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 5m
    restart: unless-stopped

volumes:
  builds:
  redis:
