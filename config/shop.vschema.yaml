sharded: true
vindexes:
  by_customer: {type: xxhash}
  by_visit: {type: hash}
  # Ids below 250 go to the first quarter of the keyspace, and so on, so <, > and BETWEEN skip shards.
  range_order_id:
    type: range
    params: {boundaries: [250, 500, 750]}
  hash_user_id: {type: hash}
  by_text: {type: unicode_loose_xxhash}
  # A table that tells which shard has the user with an email address.
  secondary_vindex:
    type: consistent_lookup_unique
    owner: user
    params: {table: user_email, from: email, to: keyspace_id}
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
  user:
    column_vindexes: [{column: user_id, name: hash_user_id}, {column: email, name: secondary_vindex}]
  user_email:
    column_vindexes: [{column: email, name: by_text}]
  # Not by customer, so its joins to the other tables move rows.
  visits:
    column_vindexes: [{column: visit_id, name: by_visit}]
