package io.shardgate.vschema;

import java.util.List;

/** What a table name in a statement stands for. */
public sealed interface Resolution {
    /** The table, which a routing rule may have put in another keyspace or given another name. */
    record Found(Keyspace keyspace, Table table) implements Resolution {}

    record UnknownKeyspace(String keyspace) implements Resolution {}

    /** A sharded keyspace does not list the table. */
    record UnknownTable(TableName name) implements Resolution {}

    /** No keyspace was named or selected, and none lists the table. */
    record NoKeyspace() implements Resolution {}

    /** No keyspace was named or selected, and these all list the table. */
    record Ambiguous(List<String> keyspaces) implements Resolution {}

    /** A routing rule has disabled the table. */
    record Disabled() implements Resolution {}
}
