# The configuration of `./shardgate demo`, which starts the two servers and supplies the variables.
listen: "${LISTEN}"
admin: "${ADMIN}"
users:
  demo: {password: demo}
backend: {user: root, password: "${MYSQL_PASSWORD}"}
keyspaces:
  shop:
    vschema: shop.vschema.yaml
    shards:
      -40: {primary: "${SERVER_1}", database: shop_0}
      40-80: {primary: "${SERVER_1}", database: shop_1}
      80-c0: {primary: "${SERVER_2}", database: shop_2}
      c0-: {primary: "${SERVER_2}", database: shop_3}
