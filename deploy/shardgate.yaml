# The proxy of compose.yaml. It listens on all of its container's addresses, which compose publishes on loopback only.
listen: 0.0.0.0:15306
admin: 0.0.0.0:15000
users:
  app: {password: "${APP_PASSWORD}"}
backend: {user: shardgate, password: "${MYSQL_PASSWORD}"}
keyspaces:
  shop:
    vschema: shop.vschema.yaml
    shards:
      -40: {primary: mysql1, database: shop_0}
      40-80: {primary: mysql1, database: shop_1}
      80-c0: {primary: mysql2, database: shop_2}
      c0-: {primary: mysql2, database: shop_3}
