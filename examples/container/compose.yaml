# snug is mounted into an image that stays as it is. README.md gives the steps.
x-web: &web
  image: example/web
  # A new entry point drops the command that the image had.
  command: [httpd, -f, -p, "8080"]
  user: "65534:65534"
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  # The example serves only its health check. A real service has ports.
  network_mode: none

services:
  web:
    <<: *web
    entrypoint: [/snug/snug, run, -p, /etc/snug/web.json, --]
    volumes:
      - ./snug-static:/snug/snug:ro
      - ./profiles:/etc/snug:ro
    healthcheck:
      test: [CMD, /snug/snug, run, -p, /etc/snug/health.json, --,
             wget, -q, -O, "-", "http://127.0.0.1:8080/"]
      interval: 2s

  # It starts only when it is named.
  record:
    <<: *web
    profiles: [record]
    entrypoint: [/snug/snug, trace, --access, -o, /traces/web.trace.json, --]
    volumes:
      - ./snug-static:/snug/snug:ro
      - ./traces:/traces
    healthcheck:
      test: [CMD, /snug/snug, trace, --access, -o, /traces/health.trace.json, --,
             wget, -q, -O, "-", "http://127.0.0.1:8080/"]
      interval: 2s
