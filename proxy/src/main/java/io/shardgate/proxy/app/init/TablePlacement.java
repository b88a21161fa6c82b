package io.shardgate.proxy.app.init;

/** Where a table's rows are to live, and why. */
sealed interface TablePlacement {
    String reason();

    record Sharded(String column, String vindex, String reason) implements TablePlacement {}

    record EveryShard(String reason) implements TablePlacement {}

    record FirstShard(String reason) implements TablePlacement {}
}
