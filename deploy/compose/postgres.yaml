# Two replicas on Postgres. Agents reach both by the name `interlock`, and cannot reach the database.
name: interlock

x-replica: &replica
  extends: { file: common.yaml, service: interlock }
  environment:
    INTERLOCK_DATABASE: postgresql://interlock@postgres/interlock
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
  networks:
    default: { aliases: [interlock] }
    database:
  depends_on:
    postgres: { condition: service_healthy }

services:
  one:
    <<: *replica
    ports: ["127.0.0.1:7411:7411", "127.0.0.1:7412:7412"]

  two:
    <<: *replica
    ports: ["127.0.0.1:7421:7411", "127.0.0.1:7422:7412"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: interlock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
    healthcheck:
      # Over TCP, because the server that runs during the first start listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=interlock]
      interval: 2s
      retries: 30
    networks: [database]
    volumes: ["postgres:/var/lib/postgresql/data"]

  agent:
    extends: { file: common.yaml, service: agent }
    depends_on:
      one: { condition: service_healthy }
      two: { condition: service_healthy }

networks:
  database:
    internal: true

volumes:
  postgres:
