# Three nodes behind one load balancer, on one machine. See docs/deploy.md.
name: wheelhouse

x-environment: &environment
  WHEELHOUSE_TOKEN: ${WHEELHOUSE_TOKEN:?Set WHEELHOUSE_TOKEN to a long random value}
  WHEELHOUSE_PUBLIC_URL: ${WHEELHOUSE_PUBLIC_URL:-http://localhost:8787}
  WHEELHOUSE_MEDIA_ADDRESS: ${WHEELHOUSE_MEDIA_ADDRESS:-127.0.0.1}
  WHEELHOUSE_REDIS_URL: redis://redis:6379
  WHEELHOUSE_MAX_SESSIONS: '4'
  WHEELHOUSE_MODEL:
  ANTHROPIC_API_KEY:
  OPENAI_API_KEY:

x-node: &node
  build: ..
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy
  volumes: ['data:/data']
  cap_drop: [ALL]
  # Docker's default profile forbids the user namespaces that Chrome's sandbox is made of.
  security_opt: ['seccomp=unconfined', 'no-new-privileges=true']
  stop_grace_period: 40s

services:
  balancer:
    image: caddy:2
    restart: unless-stopped
    depends_on: [node-1, node-2, node-3]
    ports: ['${BIND_ADDRESS:-127.0.0.1}:8787:8787']
    configs:
      - source: caddyfile
        target: /etc/caddy/Caddyfile

  redis:
    image: valkey/valkey:8
    restart: unless-stopped
    # The nodes rebuild the directory, so nothing is saved.
    command: [valkey-server, --save, '']
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 2s

  node-1:
    <<: *node
    environment:
      <<: *environment
      WHEELHOUSE_MEDIA_PORT: '40001'
    ports: ['${BIND_ADDRESS:-127.0.0.1}:40001:40001/udp', '${BIND_ADDRESS:-127.0.0.1}:40001:40001/tcp']

  node-2:
    <<: *node
    environment:
      <<: *environment
      WHEELHOUSE_MEDIA_PORT: '40002'
    ports: ['${BIND_ADDRESS:-127.0.0.1}:40002:40002/udp', '${BIND_ADDRESS:-127.0.0.1}:40002:40002/tcp']

  node-3:
    <<: *node
    environment:
      <<: *environment
      WHEELHOUSE_MEDIA_PORT: '40003'
    ports: ['${BIND_ADDRESS:-127.0.0.1}:40003:40003/udp', '${BIND_ADDRESS:-127.0.0.1}:40003:40003/tcp']

configs:
  caddyfile:
    content: |
      :8787 {
        reverse_proxy node-1:8787 node-2:8787 node-3:8787 {
          lb_try_duration 5s
          health_uri /healthz
          health_interval 1s
        }
      }

volumes:
  data:
