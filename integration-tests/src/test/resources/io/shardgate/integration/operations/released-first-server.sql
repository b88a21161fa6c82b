-- What the release before the stored topology left on the server of shard -80. Deployments have this, so it never changes.
CREATE DATABASE released_0;
CREATE TABLE released_0.account (id INT PRIMARY KEY AUTO_INCREMENT, code INT, balance INT NOT NULL DEFAULT 0);
CREATE TABLE released_0.codes (code INT PRIMARY KEY, ksid VARBINARY(8));
-- Account 1 has paid 10 to account 4, in a transaction that is decided here and still prepared on the other server.
INSERT INTO released_0.account VALUES (1, 4, 90), (2, 2, 100);
INSERT INTO released_0.codes VALUES (1, X'd2fd8867d50d2dfe'), (2, X'06e7ea22ce92708f');

CREATE DATABASE _shardgate;
CREATE TABLE _shardgate.decisions (id VARBINARY(64) PRIMARY KEY, branches MEDIUMBLOB NOT NULL) ENGINE = InnoDB;
INSERT INTO _shardgate.decisions VALUES ('019900000000-2a4fee43d4252782-7fff0001-00000000000000a1', 'd8447fb783f0bf54');
CREATE TABLE _shardgate.placements (shard_database VARBINARY(256) NOT NULL, table_name VARBINARY(1024) NOT NULL,
  placement MEDIUMTEXT NOT NULL, keyspace_databases MEDIUMTEXT NOT NULL,
  PRIMARY KEY (shard_database, table_name)) ENGINE = InnoDB CHARSET = utf8mb4;
INSERT INTO _shardgate.placements VALUES
  ('released_0', '', 'all rows', 'released_0\nreleased_1'),
  ('released_0', 'account', 'range -80 of -80,80- by hash(id)', ''),
  ('released_0', 'codes', 'range -80 of -80,80- by hash(code)', '');
CREATE TABLE _shardgate.id_counters (shard_database VARBINARY(256) NOT NULL, table_name VARBINARY(256) NOT NULL, next_id DECIMAL(21),
  generation BIGINT NOT NULL DEFAULT 0, token BIGINT NOT NULL DEFAULT 0, generating_until DATETIME(6), known_until DATETIME(6),
  PRIMARY KEY (shard_database, table_name)) ENGINE = InnoDB;
INSERT INTO _shardgate.id_counters VALUES
  ('released_0', 'account', 500, 0, 1234567890123456789, '2020-01-01 00:00:00', '2020-01-01 00:00:00');
CREATE TABLE _shardgate.lookup_states (shard_database VARBINARY(256) NOT NULL, vindex VARBINARY(1024) NOT NULL, definition BLOB NOT NULL,
  complete BOOLEAN NOT NULL, progress MEDIUMBLOB NOT NULL, PRIMARY KEY (shard_database, vindex)) ENGINE = InnoDB;
INSERT INTO _shardgate.lookup_states VALUES
  ('released_0', 'by_code', 'lookup_unique released.codes[code] to ksid, owner account, ignore_nulls false, on account[code]', TRUE, '');
