package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.RowMovement;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.routing.plan.Visibility;
import io.shardgate.routing.plan.route.Variables;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.BuiltInFunctions;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds a statement's side effects, and refuses access to the files of a shard's server. */
final class EffectsReader {

    private static final Pattern WORD = Pattern.compile("[\\p{L}\\d_$]+");

    private EffectsReader() {}

    static Effects read(Dml dml, Tokens tokens, Bindings bindings, Catalog catalog, List<BaseTable> written) {
        refuseServerAccess(dml, bindings);
        Set<String> assigned = new LinkedHashSet<>();
        for (int index = 0; index < tokens.count(); index++) {
            if (tokens.kind(index) == TokenKind.USER_VARIABLE && tokens.is(index + 1, ":=")) {
                assigned.add(Variables.userName(tokens, index));
            }
        }
        if (dml instanceof Dml.Read read && read.into() != null) {
            for (Expr.Variable variable : read.into().variables()) {
                assigned.add(Variables.userName(tokens, variable.span().from()));
            }
        }
        Effects.Access access = access(dml, bindings);
        return new Effects(
                access,
                List.copyOf(assigned),
                generatesIds(dml, bindings),
                Stream.of(Effects.Trait.values())
                        .filter(trait -> has(trait, access, tokens, bindings, catalog))
                        .collect(Collectors.toUnmodifiableSet()),
                access == Effects.Access.READ ? RowMovement.NONE : movement(dml, bindings),
                visibility(tokens, bindings, catalog, written, assigned.isEmpty()));
    }

    private static Visibility visibility(
            Tokens tokens, Bindings bindings, Catalog catalog, List<BaseTable> written, boolean assignsNothing) {
        // Any function that isn't built in counts, as the catalog may lack one that has just been created.
        if (bindings.nodes()
                .anyMatch(node -> node instanceof Expr.Call call
                        && (call.keyspace() != null
                                || !BuiltInFunctions.isNamedAt(
                                        tokens, call.span().from())))) {
            return Visibility.UNKNOWN;
        }
        TableSet read = bindings.tables().stream()
                .filter(table -> !written.contains(table))
                .map(table -> TableEffects.ofRead(table.stored(), catalog))
                .reduce(TableSet.NONE, TableSet::plus);
        return new Visibility(
                read,
                written.stream()
                        .map(table -> TableEffects.ofWrite(table.stored(), catalog))
                        .reduce(TableSet.NONE, TableSet::plus),
                assignsNothing
                        && count(tokens, "LAST_INSERT_ID", "SLEEP", "GET_LOCK", "RELEASE_LOCK", "RELEASE_ALL_LOCKS")
                                == 0,
                tokens.shape().hashCode());
    }

    private static boolean has(
            Effects.Trait trait, Effects.Access access, Tokens tokens, Bindings bindings, Catalog catalog) {
        boolean writes = access == Effects.Access.WRITE;
        boolean lockingRead = !writes && access != Effects.Access.READ;
        return switch (trait) {
            case USES_TABLES -> !bindings.tables().isEmpty();
            case SETS_INSERT_ID ->
                bindings.calls("LAST_INSERT_ID")
                        .anyMatch(call -> !call.children().isEmpty());
            case COUNTS_ROWS ->
                bindings.root().arms().getFirst().select().options().contains("SQL_CALC_FOUND_ROWS");
            case READS_CLOCK ->
                bindings.nodes().anyMatch(Functions::readsClock)
                        || (writes && bindings.tables().stream().anyMatch(EffectsReader::stampsRows));
            case MIXES_READS -> lockingRead && bindings.tables().size() > 1;
            case TRIGGERS_QUERIES ->
                writes && bindings.tables().stream().anyMatch(table -> triggersQueries(table, catalog));
            case SUBTRACTS -> count(tokens, "INTERSECT", "EXCEPT") > 0;
            case SINGLE_SELECT -> tokens.is(0, "SELECT") && count(tokens, "SELECT") == 1;
            case LOCKS_SELECTIVELY ->
                count(tokens, "NOWAIT", "LOCKED", "OF") > 0 || (lockingRead && count(tokens, "SELECT") > 1);
            case SKIPS_ROWS ->
                bindings.blocks().stream()
                        .anyMatch(block -> block.limit() != null
                                || block.relations().size() > 1
                                || block.queryTables().findAny().isPresent());
        };
    }

    private static boolean triggersQueries(BaseTable table, Catalog catalog) {
        return table.schema().triggerBodies().stream()
                .flatMap(body -> WORD.matcher(body).results().map(MatchResult::group))
                .anyMatch(word -> word.equalsIgnoreCase("SELECT")
                        || word.equalsIgnoreCase("CALL")
                        || catalog.hasFunction(table.keyspace().name(), word));
    }

    private static long count(Tokens tokens, String... words) {
        return Stream.of(words)
                .flatMapToInt(word -> IntStream.range(0, tokens.count()).filter(index -> tokens.is(index, word)))
                .count();
    }

    /** Omits moves that the executor sees for itself: by an UPDATE, or of a key that it checks on every shard. */
    private static RowMovement movement(Dml dml, Bindings bindings) {
        List<BaseTable> tables = bindings.tables();
        if (dml instanceof Dml.Insert insert) {
            Set<TableName> target = withUnprobedKey(tables.subList(0, 1));
            return new RowMovement(
                    sharded(tables.subList(1, tables.size())), insert.replace() ? target : Set.of(), target);
        }
        return new RowMovement(
                sharded(tables), dml instanceof Dml.Delete ? withUnprobedKey(tables) : Set.of(), Set.of());
    }

    /** The sharded tables with a key that a lookup or the application keeps unique, so inserts check no other shard. */
    private static Set<TableName> withUnprobedKey(List<BaseTable> tables) {
        return sharded(Lists.filter(
                tables,
                table -> table.isSharded() && hasUnprobedKey(table.stored().table())));
    }

    private static boolean hasUnprobedKey(Table table) {
        return !table.guaranteedUnique().isEmpty()
                || table.columnVindexes().stream()
                        .anyMatch(vindex -> vindex.vindex() instanceof LookupVindex lookup && lookup.unique());
    }

    private static Set<TableName> sharded(List<BaseTable> tables) {
        return tables.stream()
                .filter(BaseTable::isSharded)
                .map(table -> table.stored().name())
                .collect(Collectors.toSet());
    }

    private static Effects.Access access(Dml dml, Bindings bindings) {
        if (!(dml instanceof Dml.Read || dml instanceof Dml.Evaluate)) {
            return Effects.Access.WRITE;
        }
        return bindings.blocks().stream()
                .flatMap(block -> block.relations().stream()
                        .filter(BaseTable.class::isInstance)
                        .flatMap(table -> block.lockOn(table).stream()))
                .map(lock -> lock.exclusive() ? Effects.Access.EXCLUSIVE_LOCK : Effects.Access.SHARED_LOCK)
                .max(Comparator.naturalOrder())
                .orElse(Effects.Access.READ);
    }

    private static Effects.Ids generatesIds(Dml dml, Bindings bindings) {
        if (!(dml instanceof Dml.Insert insert)) {
            return Effects.Ids.NEVER;
        }
        BaseTable table = bindings.tables().getFirst();
        if (table.schema().isView()) {
            return Effects.Ids.PERHAPS;
        }
        Optional<ColumnSchema> id = Lists.find(table.schema().columns(), ColumnSchema::autoIncrement);
        if (id.isEmpty() || table.stored().shards().size() > 1) {
            return Effects.Ids.NEVER;
        }
        boolean omitted = !insert.columns().isEmpty()
                && insert.columns().stream()
                        .noneMatch(column ->
                                column.name().equalsIgnoreCase(id.get().name()));
        return omitted && insert.onDuplicate().isEmpty() && !insert.ignore() ? Effects.Ids.ALWAYS : Effects.Ids.PERHAPS;
    }

    private static boolean stampsRows(BaseTable table) {
        return table.schema().hasTriggers()
                || table.schema().columns().stream()
                        .anyMatch(column -> column.onUpdateNow()
                                || (column.defaultValue() != null
                                        && column.defaultValue().expression()));
    }

    private static void refuseServerAccess(Dml dml, Bindings bindings) {
        if (dml instanceof Dml.Read read
                && read.into() != null
                && read.into().variables().isEmpty()) {
            throw ErrorCode.SERVER_FILES.error("SELECT .. INTO OUTFILE or DUMPFILE");
        }
        if (bindings.calls("LOAD_FILE").findAny().isPresent()) {
            throw ErrorCode.SERVER_FILES.error("LOAD_FILE()");
        }
    }
}
