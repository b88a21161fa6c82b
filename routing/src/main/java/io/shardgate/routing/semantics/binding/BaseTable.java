package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Table;
import java.util.List;

/** One reference in a statement to a stored table or view. */
public final class BaseTable extends Relation {
    private final Source.Table source;
    private final StoredTable stored;

    BaseTable(Source.Table source, StoredTable stored) {
        super(source.exposedName(), Lists.map(stored.schema().columns(), ColumnSchema::name));
        this.source = source;
        this.stored = stored;
    }

    public Source.Table source() {
        return source;
    }

    public StoredTable stored() {
        return stored;
    }

    public Keyspace keyspace() {
        return stored.keyspace();
    }

    public Table table() {
        return stored.table();
    }

    public TableSchema schema() {
        return stored.schema();
    }

    public List<ColumnRef> columns(IndexSchema index) {
        return index.columnNames().map(name -> column(name).orElseThrow()).toList();
    }

    public boolean isSharded() {
        return table().kind() == Table.Kind.SHARDED;
    }

    public boolean isReference() {
        return table().kind() == Table.Kind.REFERENCE;
    }
}
