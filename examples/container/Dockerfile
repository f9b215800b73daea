# README.md gives the steps. Any base with busybox's httpd, wget and cp will do.
ARG BASE=busybox

# This stands for your own image, which knows nothing of snug.
FROM $BASE AS web
RUN mkdir -p /srv/www && echo hello >/srv/www/index.html
USER 65534:65534
WORKDIR /srv/www
CMD ["httpd", "-f", "-p", "8080"]

# This carries snug into a pod.
FROM $BASE AS snug
COPY snug-static /snug-static

# Your image, with snug as its entry point.
FROM web AS confined
COPY snug-static /snug/snug
COPY profiles /etc/snug
# A health check is no child of the entry point, so it needs a snug of its own.
HEALTHCHECK --interval=2s CMD ["/snug/snug", "run", "-p", "/etc/snug/health.json", "--", \
    "wget", "-q", "-O", "-", "http://127.0.0.1:8080/"]
ENTRYPOINT ["/snug/snug", "run", "-p", "/etc/snug/web.json", "--"]
# A new entry point drops the command that the image had.
CMD ["httpd", "-f", "-p", "8080"]
