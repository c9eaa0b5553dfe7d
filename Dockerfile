ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/packages scripts/
RUN scripts/packages build
COPY . .
RUN cmake -S . -B build -G Ninja && cmake --build build --target tickd && strip build/tickd
# The packages of the libraries that it links, whose names differ between releases of Debian.
RUN readelf -d build/tickd | sed -n 's|.*NEEDED.*\[\(.*\)\]|*/\1|p' | xargs dpkg -S | cut -d: -f1 | sort -u >needed

FROM ${BASE}
COPY --from=build /src/needed /usr/share/tickd/needed
RUN apt-get update -qq \
 && xargs apt-get install -y -qq --no-install-recommends ca-certificates libcurl4 libpq5 sqlite3 tzdata </usr/share/tickd/needed \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb \
 && useradd --uid 10001 --gid 0 --no-create-home --home-dir / tickd \
 && install -d -m 2777 /var/lib/tickd
COPY --from=build /src/build/tickd /usr/local/bin/

# The volume is open to any uid, as an emptyDir is: only this container's processes can reach it.
ENV TICKD_DB=/var/lib/tickd/tasks.db TICKD_ALLOW_SHARED_FOLDER=true SQLITE_TMPDIR=/var/lib/tickd
VOLUME /var/lib/tickd
USER 10001:0
HEALTHCHECK --interval=30s --timeout=10s CMD ["tickd", "status", "--brief"]
ENTRYPOINT ["tickd"]
CMD ["serve"]
