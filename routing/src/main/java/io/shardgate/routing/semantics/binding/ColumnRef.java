package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.ColumnType;
import java.util.Optional;

/** A column of one relation. */
public record ColumnRef(Relation relation, int index) {
    public String name() {
        return relation.columnName(index);
    }

    /** The select item behind a column of a query that is a single block. */
    public Optional<Output> output() {
        return relation instanceof QueryTable table
                ? table.query().onlyBlock().map(block -> block.outputs().get(index))
                : Optional.empty();
    }

    /** The base table's column that this column passes on unchanged, through any derived tables. */
    public Optional<ColumnRef> origin() {
        return switch (relation) {
            case BaseTable table -> Optional.of(this);
            case QueryTable table ->
                table.query()
                        .onlyBlock()
                        .filter(block -> !block.select().rollup())
                        .map(block -> block.outputs().get(index).column())
                        .flatMap(ColumnRef::origin);
            case OpaqueTable opaque -> Optional.empty();
        };
    }

    public Optional<ColumnSchema> stored() {
        return origin().map(column ->
                ((BaseTable) column.relation).schema().columns().get(column.index));
    }

    /** The type, which is known for a stored column and for the MIN or MAX of an integer column. */
    public Optional<ColumnType> type() {
        return stored().map(ColumnSchema::type)
                .or(() ->
                        output().map(Output::extremeOf).flatMap(ColumnRef::type).filter(ColumnType::isInteger));
    }

    /** The quoted name, qualified by its relation, for use in SQL. */
    public String qualified() {
        return SqlTemplate.quote(relation.name(), name());
    }

    boolean visible() {
        return !(relation instanceof BaseTable) || !stored().orElseThrow().invisible();
    }

    @Override
    public String toString() {
        return relation.name() + "." + name();
    }
}
