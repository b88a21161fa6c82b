package io.shardgate.proxy.app.init;

import io.shardgate.routing.planner.ddl.ForeignKeyRules;
import io.shardgate.routing.planner.ddl.UniqueKeyChecks;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.VSchema;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Builds schema.sql: the source's DDL without what the proxy would refuse, and a list of those changes. */
final class SchemaScript {
    private static final Pattern DEFINER = Pattern.compile(" DEFINER=`(?:[^`]|``)*`@`(?:[^`]|``)*`");

    private final Catalog catalog;
    private final List<String> statements = new ArrayList<>();
    private final List<String> refusals = new ArrayList<>();
    private final List<String> cautions = new ArrayList<>();

    SchemaScript(SourceSchema sourceSchema, VSchema vschema) {
        catalog = new Catalog(
                vschema,
                sourceSchema.tables().values().stream()
                        .map(SourceSchema.SourceTable::schema)
                        .collect(Collectors.toMap(TableSchema::name, schema -> schema)));
        sourceSchema.tables().values().forEach(this::addTable);
        addViews(sourceSchema);
        for (String program : sourceSchema.programs()) {
            refusals.add(program
                    + " is left out: a shard would run it on its own rows alone. Move its work into the application");
        }
        if (!sourceSchema.seesPrograms()) {
            cautions.add(
                    "the source's account lacks SELECT, TRIGGER, EVENT or EXECUTE on the database, so there may be more tables, triggers, events and routines than it sees");
        }
    }

    List<String> refusals() {
        return refusals;
    }

    List<String> cautions() {
        return cautions;
    }

    String text() {
        return "-- Proposed by `shardgate init`. Load it through the proxy.\n"
                + Lists.join("", refusals, refusal -> "-- " + ConfigText.oneLine(refusal) + ".\n")
                + "\nSET NAMES utf8mb4;\nSET foreign_key_checks = 0, sql_mode = 'NO_ENGINE_SUBSTITUTION', time_zone = '+00:00';\n"
                + Lists.join("", statements, statement -> "\n" + statement + ";\n");
    }

    private void addTable(SourceSchema.SourceTable source) {
        StoredTable table = StoredTable.of(source.schema().name(), catalog);
        String definition = source.definition();
        for (ForeignKey key : source.schema().foreignKeys()) {
            definition = adaptForeignKey(table, key, definition);
        }
        String engine = source.schema().engine();
        if (!engine.equals("InnoDB")) {
            refusals.add("table %s becomes InnoDB: engine %s has no transactions".formatted(source.name(), engine));
            definition = definition
                    .replace("\n) ENGINE=" + engine, "\n) ENGINE=InnoDB")
                    .replace(" ROW_FORMAT=FIXED", "");
        }
        statements.add(definition);
        source.schema().indexes().stream()
                .filter(index -> UniqueKeyChecks.spansShards(table, index))
                .filter(index -> table.generatedIdColumn()
                        .filter(id -> index.covers(List.of(id.name())))
                        .isEmpty())
                .forEach(index -> cautions.add(
                        "unique key %s of %s lacks the vindex column, so each write to it asks every shard. A lookup vindex or guaranteed_unique avoids that"
                                .formatted(index.name(), source.name())));
        source.schema().columns().stream()
                .filter(column -> column.type().definition().matches("float( .*)?"))
                .forEach(column -> cautions.add(
                        "%s.%s is a FLOAT, of which mysqldump keeps six digits; `verify` tells if values changed"
                                .formatted(source.name(), column.name())));
    }

    /** Drops or weakens an unsupported foreign key. SHOW CREATE TABLE puts each constraint on a line of its own. */
    private String adaptForeignKey(StoredTable table, ForeignKey key, String definition) {
        Optional<String> problem = problem(table, key);
        if (problem.isEmpty()) {
            return definition;
        }
        Matcher line = Pattern.compile(",\n  CONSTRAINT " + Pattern.quote(SqlTemplate.quote(key.name()))
                        + " FOREIGN KEY (?:`[^`]*`|[^`\n])*?(?=,?\n)")
                .matcher(definition);
        ForeignKey restricting = new ForeignKey(
                key.name(), key.columns(), key.parent(), key.parentColumns(), ForeignKey.Rule.RESTRICT, key.onDelete());
        String name = "foreign key %s from %s to %s"
                .formatted(key.name(), table.name().name(), key.parent().name());
        if (problem(table, restricting).isEmpty()) {
            refusals.add(
                    name + " gets ON UPDATE RESTRICT, as it " + problem.get().replace(". Use RESTRICT", ""));
            return line.replaceFirst(found ->
                    Matcher.quoteReplacement(found.group().replaceFirst(" ON UPDATE [A-Z ]+$", " ON UPDATE RESTRICT")));
        }
        refusals.add(name + " is left out: it " + problem.get());
        return line.replaceFirst("");
    }

    private Optional<String> problem(StoredTable table, ForeignKey key) {
        return catalog.table(key.parent()) == null
                ? Optional.of("refers to a table outside the database")
                : ForeignKeyRules.problem(table, key, catalog);
    }

    /** Adds the views in dependency order, and leaves out any whose dependencies are missing. */
    private void addViews(SourceSchema sourceSchema) {
        Set<String> defined = new HashSet<>(sourceSchema.tables().keySet());
        int known;
        do {
            known = defined.size();
            for (SourceSchema.View view : sourceSchema.views()) {
                if (defined.containsAll(view.needs()) && defined.add(view.name())) {
                    statements.add(DEFINER.matcher(view.definition()).replaceFirst(""));
                }
            }
        } while (defined.size() > known);
        for (SourceSchema.View view : sourceSchema.views()) {
            if (!defined.contains(view.name())) {
                List<String> missing = Lists.filter(view.needs(), need -> !defined.contains(need));
                refusals.add("view %s is left out: it needs %s".formatted(view.name(), String.join(", ", missing)));
            }
        }
    }
}
