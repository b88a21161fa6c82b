package io.shardgate.routing.planner.ddl;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Table;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Refuses DDL that would leave rows on the wrong shard, make copies differ, or use a non-transactional engine. */
public final class TableRules {

    private static final String ANY_ROW = "TRUE";

    private final TableChange change;
    private final StoredTable after;
    private final Predicate<String> hasRowsWhere;

    private TableRules(TableChange change, Predicate<String> hasRowsWhere) {
        this.change = change;
        this.after = change.after();
        this.hasRowsWhere = hasRowsWhere;
    }

    /**
     * Throws if the shards couldn't hold the changed table as one MySQL would.
     *
     * @param hasRowsWhere tells whether the table, before the change, has a row that meets a condition
     */
    public static void check(TableChange change, Predicate<String> hasRowsWhere) {
        if (change.after().shards().size() > 1) {
            new TableRules(change, hasRowsWhere).check();
        }
    }

    private void check() {
        StoredTable before = change.before();
        String engine = after.schema().engine();
        if (!engine.equals("InnoDB")
                && (before == null || !before.schema().engine().equals(engine))) {
            throw refuse("engine " + engine + " has no transactions, so a write could be half done. Use InnoDB");
        }
        if (before == null) {
            return;
        }
        for (ColumnVindex vindex : after.table().columnVindexes()) {
            vindex.columns().stream()
                    .flatMap(name -> Stream.ofNullable(before.schema().column(name)))
                    .forEach(column -> checkVindexColumn(vindex, column));
        }
        after.schema().columns().forEach(this::checkFilledIn);
    }

    private void checkVindexColumn(ColumnVindex vindex, ColumnSchema old) {
        boolean strands = change.keeps(old.name())
                ? old.nullable()
                        && !requireNonNull(after.schema().column(old.name())).nullable()
                        && hasRowsWhere.test(SqlTemplate.quote(old.name()) + " IS NULL")
                : hasRowsWhere.test(ANY_ROW);
        if (strands) {
            throw refuse(("vindex '%s' finds rows by column %s, which may be widened, but not dropped, renamed or given"
                            + " other values or another collation while the table has rows")
                    .formatted(vindex.name(), old.name()));
        }
    }

    /** Refuses a column whose values for existing rows would be wrong if each shard filled them in separately. */
    private void checkFilledIn(ColumnSchema column) {
        Optional<ColumnSchema> origin = change.origin(column);
        if (column.autoIncrement()
                && origin.filter(ColumnSchema::autoIncrement).isEmpty()
                && hasRowsWhere.test(origin.map(old -> "IFNULL(" + SqlTemplate.quote(old.name()) + ", 0) = 0")
                        .orElse(ANY_ROW))) {
            throw refuse("each shard would number its own rows for AUTO_INCREMENT column %s. Give every row an id first"
                    .formatted(column.name()));
        }
        if (origin.isPresent()) {
            return;
        }
        boolean inVindex = after.table().columnVindexes().stream()
                .anyMatch(vindex -> !(vindex.vindex() instanceof LookupVindex)
                        && vindex.columns().stream().anyMatch(column.name()::equalsIgnoreCase));
        if (inVindex && hasRowsWhere.test(ANY_ROW)) {
            throw refuse("the rows are not where a vindex on the new column %s would look for them"
                    .formatted(column.name()));
        }
        ColumnSchema.Default initial = column.defaultValue();
        if (after.table().kind() == Table.Kind.REFERENCE
                && initial != null
                && initial.differsByShard()
                && hasRowsWhere.test(ANY_ROW)) {
            throw refuse("each copy would compute its own default for column %s. Add it without one, then UPDATE it"
                    .formatted(column.name()));
        }
    }

    private SqlError refuse(String reason) {
        return ErrorCode.DEFINITION_REFUSED.error(after.name(), reason);
    }
}
