# `docker compose up` builds Lowwater and runs it. docs/deploy.md has the profiles, and what to do next.
name: lowwater

# Flink logs every checkpoint, and by default Docker keeps a container's log without limit.
x-logging: &logging
  driver: json-file
  options: {max-size: 20m, max-file: "3"}

x-flink: &flink
  build:
    context: .
    dockerfile: deploy/compose/Dockerfile
  restart: unless-stopped
  logging: *logging
  environment:
    LOWWATER_CONFIG: /etc/lowwater.yaml
    LOWWATER_KAFKA_BOOTSTRAP_SERVERS: kafka:19092
    LOWWATER_POSTGRES_URL: jdbc:postgresql://postgres:5432/lowwater
    LOWWATER_POSTGRES_USER: lowwater
    LOWWATER_POSTGRES_PASSWORD_FILE: /run/secrets/postgres/password
    # The file holds a chosen password too. With it here, Compose restarts the jobs when it changes.
    LOWWATER_POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    # Without a value here, the variable is passed on only if .env or the shell sets it.
    LOWWATER_SOURCE_PASSWORD:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      rest.address: jobmanager
      web.submit.enable: false
      taskmanager.numberOfTaskSlots: 6
      taskmanager.memory.process.size: 3g
      taskmanager.memory.managed.size: 0
      parallelism.default: ${PARALLELISM:-1}
      metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
      metrics.reporter.prometheus.port: 9249
  volumes:
    - state:/state
    - postgres-secrets:/run/secrets/postgres:ro
    - ./deploy/compose/lowwater.yaml:/etc/lowwater.yaml:ro

# The checks run for as long as their containers do, so none of them starts a JVM.
x-health: &health
  interval: 5s
  timeout: 10s
  retries: 24
  start_period: 20s

services:
  kafka:
    image: apache/kafka:4.2.0
    restart: unless-stopped
    logging: *logging
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/19092"]

  postgres:
    image: postgres:17.6
    restart: unless-stopped
    logging: *logging
    # This script generates the passwords at the first start. docs/deploy.md says how to read them.
    entrypoint: [bash, /start-postgres]
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=2GB]
    shm_size: 256mb
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_USER: lowwater
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
      - postgres-secrets:/run/secrets/postgres
      - grafana-secrets:/run/secrets/grafana
      - ./deploy/compose/start-postgres:/start-postgres:ro
    healthcheck:
      <<: *health
      # Over TCP, because the image's first start runs a temporary server on the Unix socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=lowwater]

  init:
    <<: *flink
    restart: "no"
    # One job that cannot start must not keep the others down. The submit service names its cause.
    command: [lowwater, init, --no-check]
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  jobmanager:
    <<: *flink
    command: [jobmanager]
    ports: ["127.0.0.1:8081:8081"]
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8081"]

  taskmanager:
    <<: *flink
    command: [taskmanager]
    depends_on:
      jobmanager: {condition: service_healthy}

  submit:
    <<: *flink
    init: true
    command: [/opt/lowwater/deploy/jobs, keep, --state, /state]
    depends_on:
      init: {condition: service_completed_successfully}
      jobmanager: {condition: service_healthy}

  traffic:
    <<: *flink
    profiles: [demo]
    command: [lowwater, generate, --duration, 365d]
    depends_on:
      init: {condition: service_completed_successfully}

  roles:
    image: postgres:17.6
    profiles: [monitoring]
    command:
      - bash
      - -c
      - PGPASSWORD=$$(</run/secrets/postgres/password) psql --set=ON_ERROR_STOP=1 --file=/sql/roles.sql --file=/grafana-role.sql
    environment:
      PGHOST: postgres
      PGUSER: lowwater
    volumes:
      - postgres-secrets:/run/secrets/postgres:ro
      - grafana-secrets:/run/secrets/grafana:ro
      - ./sql:/sql:ro
      - ./deploy/compose/grafana/role.sql:/grafana-role.sql:ro
    depends_on:
      init: {condition: service_completed_successfully}

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/compose/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    profiles: [monitoring]
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./deploy/compose/alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.1.1
    profiles: [monitoring]
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana/admin
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sensors.json
    volumes:
      - grafana-secrets:/run/secrets/grafana:ro
      - ./deploy/compose/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/compose/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on:
      roles: {condition: service_completed_successfully}

volumes:
  kafka:
  postgres:
  state:
  prometheus:
  alertmanager:
  # There are two, so that Grafana cannot read the password of the database's owner.
  postgres-secrets:
  grafana-secrets:
