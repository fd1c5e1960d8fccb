# A Scrapyd worker. It has hotspider's dependencies; the code comes in the egg that `make deploy` ships.
FROM python:3.13-slim
RUN apt-get update && apt-get install -y --no-install-recommends chromium && rm -rf /var/lib/apt/lists/*
COPY requirements.txt requirements-scrapyd.txt /tmp/
# py-rattler (90 MB) only installs the private MongoDB, and a worker has MONGO_URI.
RUN sed -i '/^py-rattler==/d' /tmp/requirements.txt && \
    pip install --no-cache-dir --only-binary :all: -r /tmp/requirements.txt -r /tmp/requirements-scrapyd.txt
RUN useradd --create-home scrapyd
USER scrapyd
WORKDIR /home/scrapyd
ENV SCRAPYD_BIND_ADDRESS=0.0.0.0
CMD ["scrapyd", "--pidfile="]
