# Four shards on two MySQL servers, and the proxy. docs/deployment.md shows how to run it.
name: shardgate

x-mysql: &mysql
  image: mysql:8.4
  restart: unless-stopped
  command: [--max-connections=500]
  environment:
    MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    MYSQL_USER: shardgate
    MYSQL_PASSWORD: ${MYSQL_PASSWORD:?choose a password for the proxy's account on MySQL}
  healthcheck:
    # Over TCP, which the image keeps closed until its setup has run.
    test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
    interval: 2s
    retries: 90

services:
  mysql1:
    <<: *mysql
    volumes:
      - mysql1:/var/lib/mysql
      - ./grants.sql:/docker-entrypoint-initdb.d/grants.sql:ro

  mysql2:
    <<: *mysql
    volumes:
      - mysql2:/var/lib/mysql
      - ./grants.sql:/docker-entrypoint-initdb.d/grants.sql:ro

  shardgate:
    build: ..
    restart: unless-stopped
    depends_on:
      mysql1: {condition: service_healthy}
      mysql2: {condition: service_healthy}
    environment:
      MYSQL_PASSWORD: ${MYSQL_PASSWORD}
      APP_PASSWORD: ${APP_PASSWORD:?choose a password for the user app}
    volumes:
      - ./shardgate.yaml:/etc/shardgate/shardgate.yaml:ro
      - ../config/shop.vschema.yaml:/etc/shardgate/shop.vschema.yaml:ro
    ports:
      - 127.0.0.1:15306:15306
      - 127.0.0.1:15000:15000
    # Time to drain.
    stop_grace_period: 1m

volumes:
  mysql1:
  mysql2:
