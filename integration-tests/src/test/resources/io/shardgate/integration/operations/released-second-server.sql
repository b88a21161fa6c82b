-- What the release before the stored topology left on the server of shard 80-. Deployments have this, so it never changes.
CREATE DATABASE released_1;
CREATE TABLE released_1.account (id INT PRIMARY KEY AUTO_INCREMENT, code INT, balance INT NOT NULL DEFAULT 0);
CREATE TABLE released_1.codes (code INT PRIMARY KEY, ksid VARBINARY(8));
INSERT INTO released_1.account VALUES (4, 1, 100), (6, 6, 100);
INSERT INTO released_1.codes VALUES (4, X'166b40b44aba4bd6'), (6, X'f098480ac4c4be71');

CREATE DATABASE _shardgate;
CREATE TABLE _shardgate.decisions (id VARBINARY(64) PRIMARY KEY, branches MEDIUMBLOB NOT NULL) ENGINE = InnoDB;
CREATE TABLE _shardgate.placements (shard_database VARBINARY(256) NOT NULL, table_name VARBINARY(1024) NOT NULL,
  placement MEDIUMTEXT NOT NULL, keyspace_databases MEDIUMTEXT NOT NULL,
  PRIMARY KEY (shard_database, table_name)) ENGINE = InnoDB CHARSET = utf8mb4;
INSERT INTO _shardgate.placements VALUES
  ('released_1', '', 'no rows', 'released_0\nreleased_1'),
  ('released_1', 'account', 'range 80- of -80,80- by hash(id)', ''),
  ('released_1', 'codes', 'range 80- of -80,80- by hash(code)', '');

-- The first server has this transaction's decision.
XA START '019900000000-2a4fee43d4252782-7fff0001-00000000000000a1', 'd8447fb783f0bf54-7fff0002', 21319;
UPDATE released_1.account SET balance = balance + 10 WHERE id = 4;
XA END '019900000000-2a4fee43d4252782-7fff0001-00000000000000a1', 'd8447fb783f0bf54-7fff0002', 21319;
XA PREPARE '019900000000-2a4fee43d4252782-7fff0001-00000000000000a1', 'd8447fb783f0bf54-7fff0002', 21319;

-- This one was never decided.
XA START '019900000001-2a4fee43d4252782-7fff0003-00000000000000a2', 'd8447fb783f0bf54-7fff0004', 21319;
UPDATE released_1.account SET balance = balance + 7 WHERE id = 6;
XA END '019900000001-2a4fee43d4252782-7fff0003-00000000000000a2', 'd8447fb783f0bf54-7fff0004', 21319;
XA PREPARE '019900000001-2a4fee43d4252782-7fff0003-00000000000000a2', 'd8447fb783f0bf54-7fff0004', 21319;
