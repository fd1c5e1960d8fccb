# MongoDB and two Scrapyd workers: docker compose -f deploy/compose.yaml up
# Not run: it was written where there is no Docker.
x-worker: &worker
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  depends_on: [mongo]
  environment:
    MONGO_URI: mongodb://mongo:27017
    HOTSPIDER_CONFIG_DIR: /configs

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
