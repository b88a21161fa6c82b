package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.TableName;

/** The catalog lacks a table. The table may be newer than the catalog, so callers refresh it and retry. */
public final class MissingTable extends SqlError {
    private static final long serialVersionUID = 1L;

    private final transient TableName table;

    MissingTable(TableName table) {
        super(ErrorCode.NO_SUCH_TABLE.error(table.keyspace(), table.name()));
        this.table = table;
    }

    public TableName table() {
        return table;
    }
}
