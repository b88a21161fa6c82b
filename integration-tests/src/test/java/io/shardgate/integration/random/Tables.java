package io.shardgate.integration.random;

import io.shardgate.integration.random.Table.Column;
import io.shardgate.integration.random.Table.Layout;
import java.util.ArrayList;
import java.util.List;

/** Makes up the definitions of tables to write. */
final class Tables {
    static final String TEXT_VINDEX = "unicode_loose_xxhash";

    private final Dice dice;
    private final String collation;

    Tables(Dice dice, String collation) {
        this.dice = dice;
        this.collation = collation;
    }

    /** {@code key} is the sharding key. */
    Table sharded(String qualifier, String name, String key, boolean hasLookups) {
        Table table = table(qualifier, name, Layout.Whole.FIRST_SHARD, key, hasLookups);
        List<Table.Lookup> lookups = new ArrayList<>();
        if (hasLookups) {
            lookups.add(lookup(table, table.column("u")));
            if (!key.equals("s") && dice.percent(60)) {
                lookups.add(lookup(table, table.column("s")));
            }
        }
        return new Table(
                qualifier,
                name,
                new Layout.Sharded(key, vindex(table.column(key)), lookups),
                table.columns(),
                table.keys());
    }

    Table whole(String qualifier, String name, Layout.Whole layout) {
        return table(qualifier, name, layout, "id", false);
    }

    private String vindex(Column column) {
        return column.family().isText() ? TEXT_VINDEX : dice.of("hash", "hash", "hash", "xxhash");
    }

    private Table.Lookup lookup(Table owner, Column from) {
        Layout layout = dice.percent(70)
                ? new Layout.Sharded(from.name(), vindex(from), List.of())
                : dice.of(List.of(Layout.Whole.REFERENCE, Layout.Whole.LAST_SHARD));
        return new Table.Lookup(
                from.name(),
                from.collides(),
                new Table(
                        owner.qualifier(),
                        owner.name() + "_by_" + from.name(),
                        layout,
                        List.of(
                                new Column(from.name(), from.type(), true, "", true),
                                new Column("keyspace_id", type("VARBINARY(8)", Family.BYTES), true, "", true)),
                        List.of("PRIMARY KEY (" + from.name() + (from.collides() ? ")" : ", keyspace_id)"))));
    }

    private Table table(String qualifier, String name, Layout layout, String key, boolean hasLookups) {
        // Without any key, rows can be told apart only by all their columns, which must then sort exactly.
        boolean keyed = hasLookups || dice.percent(88);
        boolean uniqueNumber = keyed && dice.percent(hasLookups ? 70 : 35);
        boolean uniqueText = keyed && dice.percent(12);
        List<Column> columns = new ArrayList<>(List.of(
                new Column(
                        "id", integer("INT", "BIGINT"), true, keyed && dice.percent(35) ? Column.NUMBERED : "", keyed),
                column("k", integer("INT", "SMALLINT", "BIGINT"), key.equals("k"), false),
                column("s", exactUnless(keyed, true), key.equals("s"), uniqueText),
                new Column("u", integer("INT"), false, "", uniqueNumber)));
        dice.several(1, 3, () -> exactUnless(keyed, false))
                .forEach(type -> columns.add(column("v" + columns.size(), type, false, false)));
        if (dice.percent(20)) {
            columns.add(new Column("g", integer("BIGINT"), false, "AS (k + u) " + dice.of("VIRTUAL", "STORED"), false));
        }
        List<String> keys = new ArrayList<>();
        if (keyed) {
            keys.add(dice.of(
                    "PRIMARY KEY (id)",
                    "PRIMARY KEY (id)",
                    key.equals("id") ? "PRIMARY KEY (id)" : "PRIMARY KEY (" + key + ", id), UNIQUE KEY (id)",
                    hasLookups ? "PRIMARY KEY (id)" : "UNIQUE KEY (id)"));
        }
        if (uniqueNumber) {
            keys.add("UNIQUE KEY (u)");
        }
        if (uniqueText) {
            keys.add(hasLookups || dice.percent(70) ? "UNIQUE KEY (s)" : "UNIQUE KEY (s(1))");
        }
        columns.stream()
                .filter(column -> !column.collides() && column.family() != Family.OPAQUE && dice.percent(20))
                .forEach(column -> keys.add("KEY (" + column.name() + ")"));
        return new Table(qualifier, name, layout, columns, keys);
    }

    private DataType exactUnless(boolean keyed, boolean text) {
        DataType type = text ? DataType.text(dice, collation) : DataType.any(dice, collation);
        return keyed || type.family() == type.family().exact() ? type : exactUnless(false, text);
    }

    private Column column(String name, DataType type, boolean required, boolean collides) {
        boolean defaulted = type.family() != Family.OPAQUE && dice.percent(35);
        return new Column(
                name,
                type,
                required || (type.family() != Family.OPAQUE && dice.percent(25)),
                defaulted ? "DEFAULT " + dice.of(type.values()) : "",
                collides);
    }

    private DataType integer(String... types) {
        return type(dice.of(types), Family.INTEGER);
    }

    private static DataType type(String sql, Family family) {
        return new DataType(sql, family, List.of("0", "1", "2", "3", "4", "5", "6", "7", "8"));
    }
}
