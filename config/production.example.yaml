# A starting point for production. docs/configuration.md lists every key.
# Try your copy with `./shardgate check --config FILE` before you serve it.

# The default, 127.0.0.1:15306, accepts clients on this machine only.
listen: 0.0.0.0:15306

# The status page, /metrics and /health, without authentication.
admin: 127.0.0.1:15000

# Logs the shape of each statement that takes this long.
slow_query_threshold: 1s

# The log goes to standard error, as text or json. See docs/monitoring.md.
log: {format: text, level: info}

# The accounts that clients log in with. See docs/security.md.
users:
  app: {password: "${APP_PASSWORD}"}
  reports:
    password: "${REPORTS_PASSWORD}"
    keyspaces: [shop]
    read_only: true

# Turn this on whenever the listener is not on loopback. Paths are relative to this file.
# tls: {certificate: proxy-cert.pem, key: proxy-key.pem, required: true}

clients:
  max_connections: 10000
  max_packet: 64MB # keep it equal to the servers' max_allowed_packet

# The account that Shardgate uses on every server.
backend:
  user: shardgate
  password: "${MYSQL_PASSWORD}"
  tls:
    mode: verify_identity
    # ca: mysql-ca.pem # for a private authority; without it the JVM's trust store is used

# For each shard. The pools on one server share its max_connections, and statements queue when it is near.
pool:
  size: 64
  reserve: 8 # kept for statements and transactions that already hold a connection
  connect_timeout: 5s
  acquire_timeout: 10s

control:
  schema_refresh: 1s # how soon DDL that bypassed this proxy is noticed

# The replica set that keeps the cluster's topology. The default is that of the first shard below.
# home: db1.example.com:3306

keyspaces:
  shop:
    vschema: shop.vschema.yaml
    # The names are ranges of keyspace ids, in hex. They must leave no gap and not overlap.
    shards:
      -80: {primary: "db1.example.com:3306", database: shop_0}
      80-:
        primary: db2.example.com:3306
        database: shop_1
        replicas: ["db3.example.com:3306"] # read after USE `shop@replica`
  # Without a vschema a keyspace is unsharded: one shard, any tables.
  settings:
    shards:
      0:
        primary: db1.example.com:3306
        database: settings
        backend: {user: shardgate_settings} # overrides the shared backend, key by key
