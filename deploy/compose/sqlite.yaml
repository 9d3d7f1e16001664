# One server, with SQLite on a volume.
name: interlock

services:
  interlock:
    extends: { file: common.yaml, service: interlock }
    ports: ["127.0.0.1:7411:7411", "127.0.0.1:7412:7412"]
    volumes: ["state:/var/lib/interlock"]

  agent:
    extends: { file: common.yaml, service: agent }
    depends_on:
      interlock: { condition: service_healthy }

volumes:
  state:
