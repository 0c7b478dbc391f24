# Build this in the folder of an unpacked Linux archive, or with `make image` in a clone. It pulls nothing.
FROM scratch AS folders
WORKDIR /empty
# podman makes that folder only when a step copies something.
COPY LICENSE /

FROM scratch
COPY --from=folders --chown=65532:65532 /empty /data
COPY --from=folders --chown=65532:65532 /empty /tmp
COPY deploy/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY licenses /usr/share/doc/usher/licenses
COPY LICENSE /usr/share/doc/usher/LICENSE
COPY usher /usr/local/bin/usher

USER 65532:65532
ENV PATH=/usr/local/bin USHER_LISTEN=:8470 USHER_DATA_DIR=/data
VOLUME /data
EXPOSE 8470
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s CMD ["usher", "health"]
ENTRYPOINT ["usher"]
CMD ["serve"]
