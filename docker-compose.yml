# docker compose up                      Elasticsearch, Redis, a worker and the proxy, on loopback only.
# docker compose --profile existing up   The same without Elasticsearch, in front of BORDEX_UPSTREAM.
#
# BORDEX_EXPAND enrols fields. The admin port (playground, metrics) answers once BORDEX_ADMIN_TOKEN is set.
name: bordex

x-bordex: &bordex
  build:
    context: .
    args: {EXTRAS: "${BORDEX_EXTRAS:-}"}
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 30s

x-environment: &environment
  BORDEX_BROKER: redis://redis:6379/0
  BORDEX_EXPAND: ${BORDEX_EXPAND:-articles:title,text,content}

x-proxy-environment: &proxy-environment
  <<: *environment
  BORDEX_ADMIN: ${BORDEX_ADMIN_TOKEN:+0.0.0.0:9281}
  BORDEX_ADMIN_TOKEN: ${BORDEX_ADMIN_TOKEN:-}
  BORDEX_MATCHING: ${BORDEX_MATCHING:-}
  BORDEX_METHOD: ${BORDEX_METHOD:-}
  BORDEX_SHADOW: ${BORDEX_SHADOW:-}

x-proxy: &proxy
  <<: *bordex
  command: [serve, --listen, "0.0.0.0:9280"]
  ports: ["127.0.0.1:9280:9280", "127.0.0.1:9281:9281"]
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9281/readyz')"]
    interval: 10s
    timeout: 5s
    start_period: 30s

services:
  elasticsearch:
    profiles: ["", local] # "" is active when no profile is named
    image: docker.elastic.co/elasticsearch/elasticsearch:8.19.4
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["indices:/usr/share/elasticsearch/data"]
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=3s"]
      interval: 5s
      timeout: 5s
      start_period: 120s

  redis:
    image: redis:8.2.2-alpine
    restart: unless-stopped
    command: [--appendonly, "yes", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]
    volumes: ["jobs:/data"] # so that batch jobs survive a restart
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 3s

  worker:
    <<: *bordex
    command: [worker]
    environment:
      <<: *environment
      BORDEX_UPSTREAM: ${BORDEX_UPSTREAM:-http://elasticsearch:9200}
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, celery, -A, workers, inspect, ping]
      interval: 30s
      timeout: 15s
      start_period: 30s

  proxy:
    <<: *proxy
    profiles: ["", local]
    environment:
      <<: *proxy-environment
      BORDEX_UPSTREAM: http://elasticsearch:9200
    depends_on:
      elasticsearch: {condition: service_healthy}
      redis: {condition: service_healthy}

  proxy-existing:
    <<: *proxy
    profiles: [existing]
    environment:
      <<: *proxy-environment
      BORDEX_UPSTREAM: ${BORDEX_UPSTREAM:-}
    depends_on:
      redis: {condition: service_healthy}

volumes:
  indices:
  jobs:
