-- The sidecar tables as they were first released. Deployments have them, so this file never changes.
CREATE TABLE decisions (id VARBINARY(64) PRIMARY KEY, branches MEDIUMBLOB NOT NULL) ENGINE = InnoDB;
CREATE TABLE kept_decisions (id VARBINARY(64) PRIMARY KEY, kept_until DATETIME(6) NOT NULL) ENGINE = InnoDB;
CREATE TABLE row_arrivals (shard BIGINT NOT NULL, table_name VARBINARY(256) NOT NULL, slot SMALLINT NOT NULL,
  arrivals BIGINT NOT NULL, PRIMARY KEY (shard, table_name, slot)) ENGINE = InnoDB;
CREATE TABLE heartbeats (shard_database VARBINARY(256) PRIMARY KEY, beat DATETIME(6) NOT NULL) ENGINE = InnoDB;
CREATE TABLE id_counters (shard_database VARBINARY(256) NOT NULL, table_name VARBINARY(256) NOT NULL, next_id DECIMAL(21),
  generation BIGINT NOT NULL DEFAULT 0, token BIGINT NOT NULL DEFAULT 0, generating_until DATETIME(6), known_until DATETIME(6),
  PRIMARY KEY (shard_database, table_name)) ENGINE = InnoDB;
CREATE TABLE lookup_states (shard_database VARBINARY(256) NOT NULL, vindex VARBINARY(1024) NOT NULL, definition BLOB NOT NULL,
  complete BOOLEAN NOT NULL, progress MEDIUMBLOB NOT NULL, PRIMARY KEY (shard_database, vindex)) ENGINE = InnoDB;
CREATE TABLE placements (shard_database VARBINARY(256) NOT NULL, table_name VARBINARY(1024) NOT NULL,
  placement MEDIUMTEXT NOT NULL, keyspace_databases MEDIUMTEXT NOT NULL,
  PRIMARY KEY (shard_database, table_name)) ENGINE = InnoDB CHARSET = utf8mb4;
CREATE TABLE rosters (shard_database VARBINARY(256) NOT NULL, keyspace_name VARBINARY(256) NOT NULL, shard_range VARBINARY(256) NOT NULL,
  own BOOL NOT NULL, holder_database TEXT NOT NULL, server_uuid TEXT NOT NULL, server_home TEXT NOT NULL,
  address TEXT NOT NULL, tenure BIGINT NOT NULL, sighting BIGINT NOT NULL, newest_table BIGINT NOT NULL,
  PRIMARY KEY (shard_database, keyspace_name, shard_range)) ENGINE = InnoDB CHARSET = utf8mb4;
CREATE TABLE replicas (source_uuid CHAR(36) NOT NULL, replica_uuid CHAR(36) NOT NULL,
  PRIMARY KEY (source_uuid, replica_uuid)) ENGINE = InnoDB CHARSET = ascii;
