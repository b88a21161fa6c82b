package io.shardgate.proxy.app.init;

import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Which columns refer to which: by a foreign key, or else by a name such as {@code customer_id}. */
final class Links {
    private final Map<Column, Column> parents = new HashMap<>();

    /** {@code name} is in lower case. */
    record Column(String table, String name) {
        Column {
            name = name.toLowerCase(Locale.ROOT);
        }

        @Override
        public String toString() {
            return table + "." + name;
        }
    }

    Links(SourceSchema source) {
        for (SourceSchema.SourceTable child : source.tables().values()) {
            for (ForeignKey key : child.schema().foreignKeys()) {
                if (key.parent().keyspace().equals(child.schema().name().keyspace())
                        && source.tables().containsKey(key.parent().name())) {
                    for (int index = 0; index < key.columns().size(); index++) {
                        Column parent = new Column(
                                key.parent().name(), key.parentColumns().get(index));
                        link(new Column(child.name(), key.columns().get(index)), parent);
                    }
                }
            }
        }
        Map<String, Column> byName = new HashMap<>();
        for (SourceSchema.SourceTable parent : source.tables().values()) {
            parent.schema()
                    .primaryKey()
                    .filter(key -> key.parts().size() == 1)
                    .flatMap(key -> parent.schema().leadingKeyColumn())
                    .ifPresent(id -> referringNames(parent.name())
                            .forEach(name -> byName.putIfAbsent(name, new Column(parent.name(), id.name()))));
        }
        for (SourceSchema.SourceTable child : source.tables().values()) {
            for (ColumnSchema column : child.schema().columns()) {
                Column own = new Column(child.name(), column.name());
                Optional.ofNullable(byName.get(own.name().replace("_", ""))).ifPresent(parent -> link(own, parent));
            }
        }
    }

    /** The column at the end of the chain of references, which is the column itself if it refers to none. */
    Column origin(Column column) {
        Column parent = parents.get(column);
        return parent == null ? column : origin(parent);
    }

    Stream<String> parentsOf(String table) {
        return parents.entrySet().stream()
                .filter(link -> link.getKey().table().equals(table))
                .map(link -> link.getValue().table())
                .distinct();
    }

    private void link(Column child, Column parent) {
        if (!child.table().equals(parent.table()) && !origin(parent).equals(child)) {
            parents.putIfAbsent(child, parent);
        }
    }

    private static Stream<String> referringNames(String table) {
        String name = table.toLowerCase(Locale.ROOT).replace("_", "");
        return Stream.of(
                        name, name.replaceFirst("s$", ""), name.replaceFirst("es$", ""), name.replaceFirst("ies$", "y"))
                .map(stem -> stem + "id");
    }
}
