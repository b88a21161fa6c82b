-- The least that the proxy's account needs, for shard databases named shop_0, shop_1 and so on.
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES, LOCK TABLES, TRIGGER, SHOW VIEW ON `shop\_%`.* TO shardgate;
GRANT CREATE, DROP, ALTER, INDEX, REFERENCES, CREATE VIEW ON `shop\_%`.* TO shardgate;
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES, CREATE, DROP, ALTER, INDEX, REFERENCES
  ON `\_shardgate`.* TO shardgate;
GRANT XA_RECOVER_ADMIN, SESSION_VARIABLES_ADMIN, PROCESS ON *.* TO shardgate;
GRANT SELECT ON performance_schema.* TO shardgate;
