# What every Interlock container in sqlite.yaml and postgres.yaml has in common.
services:
  interlock:
    image: interlock:0.2.0
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      INTERLOCK_AGENT_TOKEN: ${INTERLOCK_AGENT_TOKEN:?set it to a long random text}
      INTERLOCK_REVIEWER_TOKEN: ${INTERLOCK_REVIEWER_TOKEN:?set it to another long random text}

  # Put your agent's image and command here. It is given the agent's token and nothing else.
  agent:
    image: interlock:0.2.0
    profiles: [agent]
    entrypoint: [sleep, infinity]
    init: true
    healthcheck:
      disable: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      INTERLOCK_ADDRESS: interlock:7411
      INTERLOCK_HTTP: interlock:7412
      INTERLOCK_AGENT_TOKEN: ${INTERLOCK_AGENT_TOKEN:?set it to a long random text}
