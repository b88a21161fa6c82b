package io.shardgate.proxy.statement.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.dispatch.DataStatements;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.ddl.TableChange;
import io.shardgate.routing.planner.ddl.UniqueKeyChecks;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks existing rows against the unique keys that DDL adds, because no shard sees duplicates on another shard. */
final class UniqueKeys {
    private final StatementContext context;
    private final Definitions definitions;
    private final @Nullable StoredTable table;
    private final List<UniqueKeyChecks.Check> checks;
    private final boolean resumes;

    UniqueKeys(
            StatementContext context, Definitions definitions, Optional<TableChange> tableChange, SchemaChange change) {
        this.context = context;
        this.definitions = definitions;
        this.table = tableChange.map(TableChange::after).orElse(null);
        this.checks = tableChange.map(UniqueKeyChecks::of).orElse(List.of());
        this.resumes = change.resumes();
    }

    void checkBefore() {
        if (table == null
                || checks.isEmpty()
                || resumes
                || !OwnStatements.hasRows(context, table.name(), table.shards(), "TRUE")) {
            return;
        }
        for (UniqueKeyChecks.Check check : checks) {
            if (check.before() == null) {
                throw ErrorCode.DEFINITION_REFUSED.error(
                        table.name(),
                        "unique key %s spans shards, and the values that this gives its columns can't be checked beforehand. Change the columns without the key, then add it"
                                .formatted(check.index().name()));
            }
            duplicate(table, check, check.before()).ifPresent(error -> {
                throw error;
            });
        }
    }

    /** Catches duplicates written while the key was being built. A new key that they violate is dropped again. */
    void checkAfter() {
        if (table == null || context.catalog().table(table.name()) == null) {
            return;
        }
        if (!checks.isEmpty()) {
            // Every proxy knows the key by now, but writes that were planned without it may still be open.
            definitions.tableLocks().awaitWriters(table.name());
        }
        for (UniqueKeyChecks.Check check : checks) {
            duplicate(table, check, check.after()).ifPresent(error -> {
                if (check.added()) {
                    String drop = "DROP INDEX %s ON %s"
                            .formatted(SqlTemplate.quote(check.index().name()), table.quoted());
                    OwnStatements.run(context, table.keyspace(), drop, ResultStream.discarding(), definitions::run);
                }
                throw error;
            });
        }
    }

    private Optional<SqlError> duplicate(StoredTable table, UniqueKeyChecks.Check check, String query) {
        ResultStream found = ResultStream.discarding();
        try {
            OwnStatements.run(context, table.keyspace(), query, found, DataStatements::run);
        } finally {
            // Ends the query's transaction, whose metadata locks would block the DDL.
            context.transactions().rollback();
        }
        return found.lastRow()
                .map(cells -> Lists.join("-", Arrays.asList(cells), cell -> new String(requireNonNull(cell), UTF_8)))
                .map(value -> table.duplicate(value, check.index().name()));
    }
}
