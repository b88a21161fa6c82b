sharded: true
vindexes:
  by_customer: {type: xxhash}
  # Ids below 250 go to the first quarter of the keyspace, and so on, so <, > and BETWEEN skip shards.
  range_order_id:
    type: range
    params: {boundaries: [250, 500, 750]}
tables:
  # One vindex keeps a customer's rows on one shard, where MySQL joins them.
  customers:
    column_vindexes: [{column: customer_id, name: by_customer}]
  orders:
    column_vindexes: [{column: customer_id, name: by_customer}]
  order_items:
    column_vindexes: [{column: customer_id, name: by_customer}]
  # A whole copy on every shard.
  products: {type: reference}
  # The orders of past years.
  order:
    column_vindexes: [{column: order_id, name: range_order_id}]
