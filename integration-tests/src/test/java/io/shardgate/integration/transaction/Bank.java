package io.shardgate.integration.transaction;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Accounts on four shards and two servers. */
final class Bank {
    static final int ACCOUNTS = 24;
    static final int OPENING_BALANCE = 1000;
    static final String TOTAL = String.valueOf(ACCOUNTS * OPENING_BALANCE);
    static final String SUM = "SELECT SUM(balance) FROM account";

    private Bank() {}

    static Keyspace keyspace(String name) {
        return Keyspace.hashedById(name, "account", "transfer")
                .with(
                        "CREATE TABLE account (id BIGINT PRIMARY KEY, balance BIGINT NOT NULL, CHECK (balance < 1000000))",
                        "CREATE TABLE transfer (id BIGINT PRIMARY KEY, source BIGINT, target BIGINT, amount BIGINT)",
                        IntStream.rangeClosed(1, ACCOUNTS)
                                .mapToObj(id -> "(%d, %d)".formatted(id, OPENING_BALANCE))
                                .collect(Collectors.joining(", ", "INSERT INTO account (id, balance) VALUES ", "")));
    }

    /** An account of each shard, in the shards' order. Neighbours are on different servers. */
    static List<Integer> onePerShard(Cluster cluster, String keyspace) {
        return cluster.shards(keyspace).stream()
                .map(shard -> Integer.valueOf(
                        shard.column("SELECT MIN(id) FROM account").getFirst()))
                .toList();
    }

    static String add(long account, long amount) {
        return "UPDATE account SET balance = balance + %d WHERE id = %d".formatted(amount, account);
    }

    static String balance(long account) {
        return "SELECT balance FROM account WHERE id = " + account;
    }
}
