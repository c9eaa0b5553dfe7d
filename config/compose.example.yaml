services:
  tickd:
    image: tickd  # docker build -t tickd .
    pull_policy: never
    command: serve --crontab /etc/app/crontab --dialect supercronic
    volumes:
      - state:/var/lib/tickd
      - ./cron:/etc/app:ro  # The folder: a mounted file does not follow an editor that replaces it.
    read_only: true
    tmpfs: /tmp  # For jobs; tickd needs none.
    restart: unless-stopped
    stop_grace_period: 75s  # Above shutdown_timeout, so that running jobs can finish.

volumes:
  state:
