# One server:  docker compose up marginline
# A cluster:   docker compose --profile cluster up server-1 server-2
# The cluster takes three secrets from .env, and has no default for any: see docs/deployment.md.

# Every setting in .env reaches the servers. The keys and origins can also come from the shell.
x-settings: &settings
  - path: .env
    required: false

x-keys: &keys
  MARGINLINE_API_KEY: ${MARGINLINE_API_KEY:-}
  MARGINLINE_READ_KEY: ${MARGINLINE_READ_KEY:-}
  MARGINLINE_CORS_ORIGINS: ${MARGINLINE_CORS_ORIGINS:-}

x-ray: &ray
  RAY_AUTH_MODE: token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:-}
  RAY_USAGE_STATS_ENABLED: "0"

x-node: &node
  profiles: [cluster]
  build:
    context: .
    args:
      EXTRAS: "[onnx,ray,postgres]"
  init: true
  restart: unless-stopped
  shm_size: 2gb
  networks: [private]
  environment: *ray
  entrypoint: [sh, -ec]

x-server: &server
  <<: *node
  networks: [default, private]
  depends_on:
    database:
      condition: service_healthy
    ray-worker:
      condition: service_started
  env_file: *settings
  environment:
    <<: [*keys, *ray]
    MARGINLINE_DATABASE_URL: postgresql://marginline:${POSTGRES_PASSWORD:-}@database/marginline
    MARGINLINE_RAY_ADDRESS: ray-head:6379
    MARGINLINE_PORT: 8000
  # Ray's driver needs a node on its own machine. This one takes no work, and rejoins if it must.
  command:
    - |
      : "$${MARGINLINE_API_KEY:?must be set, so that both servers share it}"
      while :; do ray start --address ray-head:6379 --num-cpus 0 --block || sleep 2; done &
      exec marginline serve

services:
  marginline:
    build: .
    init: true
    restart: unless-stopped
    read_only: true
    ports: ["127.0.0.1:${MARGINLINE_PORT:-8000}:${MARGINLINE_PORT:-8000}"]
    volumes: ["data:/data"]
    env_file: *settings
    environment:
      <<: *keys
      MARGINLINE_PORT: ${MARGINLINE_PORT:-8000}

  server-1:
    <<: *server
    ports: ["127.0.0.1:8001:8000"]

  server-2:
    <<: *server
    ports: ["127.0.0.1:8002:8000"]

  database:
    profiles: [cluster]
    image: postgres:17
    restart: unless-stopped
    networks: [private]
    volumes: ["database:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: marginline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-} # the image will not start with an empty one
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, marginline]
      interval: 3s
      retries: 20

  ray-head:
    <<: *node
    healthcheck:
      disable: true
    # The empty bootstrap file keeps the head from asking cloud metadata addresses.
    command:
      - |
        : "$${RAY_AUTH_TOKEN:?must be set}"
        echo '{}' > ~/ray_bootstrap_config.yaml
        exec ray start --head --port 6379 --num-cpus 0 --include-dashboard=false --block

  ray-worker:
    <<: *node
    depends_on: [ray-head]
    healthcheck:
      disable: true
    command:
      - exec ray start --address ray-head:6379 --block

networks:
  private:
    internal: true

volumes:
  data:
  database:
