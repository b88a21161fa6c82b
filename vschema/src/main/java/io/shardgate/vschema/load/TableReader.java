package io.shardgate.vschema.load;

import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.Vindex;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.Suggestions;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads the entries of one keyspace's {@code tables}. */
record TableReader(KeyspaceSource keyspace, Map<String, Vindex> vindexes, TableNames tableNames) {
    static YamlMap fields(YamlNode table) {
        return table.fields(
                "type",
                "column_vindexes",
                "auto_increment",
                "name",
                "pinned",
                "source",
                "columns",
                "column_list_authoritative",
                "guaranteed_unique");
    }

    static String columnName(YamlNode column) {
        String name = column.text().replaceAll("^`(.*)`$", "$1");
        if (name.isBlank()) {
            throw column.error("a column name is empty", "Name the column.");
        }
        return name;
    }

    Table read(YamlMap.Entry entry) {
        YamlMap fields = fields(entry.value());
        TableName name = new TableName(keyspace.name(), entry.name());
        checkDeclaredColumns(fields);
        KeyspaceId pinned = given(fields, "pinned")
                .map(id -> id.as(KeyspaceId::parse, "Write a keyspace id, like 80."))
                .orElse(null);
        Table.Kind kind = kind(fields, pinned != null);
        List<ColumnVindex> columnVindexes = new ArrayList<>();
        for (YamlNode item : fields.list("column_vindexes")) {
            columnVindexes.add(
                    columnVindex(item, entry.name(), kind == Table.Kind.SHARDED && columnVindexes.isEmpty()));
        }
        if (kind == Table.Kind.SHARDED && columnVindexes.isEmpty()) {
            throw entry.key()
                    .error(
                            "table '" + entry.name() + "' has no primary vindex",
                            "Add 'column_vindexes: [{column: .., name: ..}]', 'type: reference' or 'pinned'.");
        }
        return new Table(
                name,
                kind,
                kind == Table.Kind.SHARDED ? columnVindexes : List.of(),
                fields.optional("auto_increment").map(this::autoIncrement).orElse(null),
                pinned,
                given(fields, "source").map(source -> source(source, kind)).orElse(null),
                fields.list("guaranteed_unique").stream().map(YamlNode::text).toList());
    }

    /** Vitess writes an unset string as an empty one. */
    private static Optional<YamlNode> given(YamlMap fields, String key) {
        return fields.optional(key).filter(value -> !value.text().isEmpty());
    }

    /** The proxy reads columns from the shards, so a declared list is only checked for typos. */
    private static void checkDeclaredColumns(YamlMap fields) {
        fields.bool("column_list_authoritative", false);
        for (YamlNode column : fields.list("columns")) {
            columnName(column.fields(
                            "name",
                            "type",
                            "collation_name",
                            "default",
                            "invisible",
                            "size",
                            "scale",
                            "nullable",
                            "values")
                    .required("name"));
        }
    }

    private Table.Kind kind(YamlMap fields, boolean pinned) {
        String type = given(fields, "type")
                .map(node -> node.oneOf(List.of("reference", "sequence")))
                .orElse("");
        if (type.equals("reference")) {
            if (pinned) {
                throw fields.required("pinned")
                        .error(
                                "a reference table is on every shard, so it cannot be pinned",
                                "Remove 'pinned' or 'type'.");
            }
            return Table.Kind.REFERENCE;
        }
        if (type.equals("sequence")) {
            if (keyspace.sharded() && !pinned) {
                throw fields.required("type")
                        .error(
                                "a sequence must live on one shard",
                                "Add 'pinned: \"00\"', or move it to an unsharded keyspace.");
            }
            return Table.Kind.SEQUENCE;
        }
        if (!keyspace.sharded()) {
            return Table.Kind.UNSHARDED;
        }
        return pinned ? Table.Kind.PINNED : Table.Kind.SHARDED;
    }

    private ColumnVindex columnVindex(YamlNode item, String table, boolean primary) {
        // Vitess's dumps have 'type' and 'vindex' here. They are accepted and ignored.
        YamlMap fields = item.fields("name", "column", "columns", "type", "vindex");
        YamlNode name = fields.written("name").orElseThrow(() -> fields.missing("name"));
        Vindex vindex = vindexes.get(name.text());
        if (vindex == null) {
            throw name.error(
                    "the vindex '" + name.text() + "' is not under 'vindexes' of keyspace '" + keyspace.name() + "'",
                    Suggestions.forName(name.text(), vindexes.keySet()));
        }
        boolean owned = table.equals(vindex.owner());
        if (primary && (owned || !vindex.unique())) {
            throw name.error(
                    "'" + vindex.name() + "' is " + (owned ? "owned by its table" : "not unique")
                            + ", so it cannot be the primary vindex",
                    "List a functional vindex, such as xxhash, first.");
        }
        List<String> columns = columns(fields);
        int needed = switch (vindex) {
            case FunctionalVindex functional -> functional.function().inputs().size();
            case LookupVindex lookup ->
                owned ? lookup.from().size() : Math.min(lookup.from().size(), columns.size());
        };
        if (columns.size() < needed || (owned && columns.size() > needed)) {
            throw item.error(
                    "vindex '" + vindex.name() + "' takes " + needed + " columns, not " + columns.size(),
                    "List them under 'columns'.");
        }
        // As in Vitess, any columns beyond those that the vindex reads are ignored.
        return new ColumnVindex(vindex, columns.subList(0, needed), primary, owned);
    }

    private static List<String> columns(YamlMap fields) {
        Optional<YamlNode> single = given(fields, "column");
        List<YamlNode> several = fields.list("columns");
        if (single.isPresent() != several.isEmpty()) {
            throw fields.node()
                    .error("a column vindex takes exactly one of 'column' and 'columns'", "Give one of them.");
        }
        return single.map(List::of).orElse(several).stream()
                .map(TableReader::columnName)
                .toList();
    }

    private Table.AutoIncrement autoIncrement(YamlNode node) {
        YamlMap fields = node.fields("column", "sequence");
        TableName sequence = tableNames.resolve(fields.required("sequence"), keyspace.name());
        if (!tableNames.setting(sequence, "type").equals("sequence")) {
            throw fields.required("sequence")
                    .error(sequence + " is not a sequence", "List it under 'tables' with 'type: sequence'.");
        }
        return new Table.AutoIncrement(columnName(fields.required("column")), sequence);
    }

    private TableName source(YamlNode node, Table.Kind kind) {
        if (kind != Table.Kind.REFERENCE) {
            throw node.error("only a reference table has a source", "Add 'type: reference'.");
        }
        TableName source = tableNames.resolveElsewhere(node, keyspace.name());
        if (!tableNames.setting(source, "source").isEmpty()) {
            throw node.error(source + " is itself a copy", "Name the table that takes the writes.");
        }
        if (tableNames.setting(source, "type").equals("sequence")) {
            throw node.error(source + " is a sequence", "Name an ordinary or reference table.");
        }
        return source;
    }
}
