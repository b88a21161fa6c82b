package io.shardgate.proxy.migration;

/** Where a table's rows are to live, and why. */
sealed interface Home {
    String reason();

    record Sharded(String column, String vindex, String reason) implements Home {}

    record EveryShard(String reason) implements Home {}

    record FirstShard(String reason) implements Home {}
}
