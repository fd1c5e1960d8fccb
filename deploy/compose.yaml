# MongoDB and two Scrapyd workers: docker compose -f deploy/compose.yaml up
# It reads deploy/.env, which has HOTSPIDER_TIMEZONE and your secrets. `make deploy` ships to both workers.
x-worker: &worker
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  depends_on: [mongo]
  env_file: [{path: .env, required: false}]
  environment:
    MONGO_URI: mongodb://mongo:27017
    HOTSPIDER_CONFIG_DIR: /configs
    # A container is in UTC, which would shift every day, digest and quiet hour.
    HOTSPIDER_TIMEZONE: ${HOTSPIDER_TIMEZONE:?write a line such as HOTSPIDER_TIMEZONE=Asia/Shanghai in deploy/.env}

services:
  mongo:
    image: mongo:8.0  # it needs a processor with AVX, or ARMv8.2-A
    environment:
      # The image sets this to 0, with which mongod cannot run on Linux 6.19 to 7.0.13 (SERVER-121912).
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    restart: unless-stopped
    ports: ["127.0.0.1:27017:27017"]
    volumes: [mongo:/data/db]
  worker1:
    <<: *worker
    ports: ["127.0.0.1:6800:6800"]
    volumes: [../spiders_config:/configs:ro, worker1:/home/scrapyd]
  worker2:
    <<: *worker
    ports: ["127.0.0.1:6801:6800"]
    volumes: [../spiders_config:/configs:ro, worker2:/home/scrapyd]

volumes:
  mongo:
  worker1:
  worker2:
