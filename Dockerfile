FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --no-audit --no-fund && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim AS base
RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    ca-certificates chromium tini libuv1 libsrtp2-1 \
    fontconfig fonts-liberation fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
  && rm -rf /var/lib/apt/lists/*
ENV NODE_ENV=production WHEELHOUSE_CACHE_DIR=/opt/wheelhouse-cache
WORKDIR /opt/wheelhouse
COPY --from=build /source/package.json ./
COPY --from=build /source/node_modules node_modules
COPY --from=build /source/dist dist

# A stage of its own, since it may install a compiler to build mediasoup's worker.
FROM base AS media
RUN node dist/cli.js setup && chmod -R a+rX "$WHEELHOUSE_CACHE_DIR"

FROM base
COPY --from=media /opt/wheelhouse-cache /opt/wheelhouse-cache
RUN install -d -o node -g node /data
ENV WHEELHOUSE_HOST=0.0.0.0 WHEELHOUSE_DATA_DIR=/data WHEELHOUSE_MEDIA_PORT=40000 WHEELHOUSE_LOG_LEVEL=info
# Not root, so Chrome's sandbox is on.
USER 1000:1000
VOLUME /data
EXPOSE 8787 40000/udp 40000/tcp
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8787/livez').then((reply) => process.exit(reply.ok ? 0 : 1))"]
# tini reaps the processes that Chrome leaves, and passes SIGTERM on.
ENTRYPOINT ["tini", "--", "node", "/opt/wheelhouse/dist/cli.js"]
CMD ["serve"]
