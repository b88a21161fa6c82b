package io.shardgate.proxy.statement.reserved;

import io.shardgate.proxy.execution.infoschema.ShardText;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.ColumnType;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a temporary table's definition with SHOW, as information_schema doesn't list it. */
final class TemporarySchema {
    private static final Pattern TYPE = Pattern.compile("(\\w+)(?:\\((\\d+)(?:,(\\d+))?\\))?.*", Pattern.DOTALL);

    private TemporarySchema() {}

    static TableSchema read(ShardConnection connection, TableName name) {
        String table = SqlTemplate.quote(name.name());
        List<ColumnSchema> columns = ShardText.query(connection, "SHOW FULL COLUMNS FROM " + table).stream()
                // For a temporary table MySQL also shows the columns behind functional indexes.
                .filter(row -> !ShardText.cell(row, "FIELD").startsWith("!hidden!"))
                .map(TemporarySchema::column)
                .toList();
        Map<String, List<Map<String, String>>> indexes = Lists.groupBy(
                ShardText.query(connection, "SHOW INDEX FROM " + table), row -> ShardText.cell(row, "KEY_NAME"));
        return new TableSchema(name, columns, Lists.map(indexes.values(), TemporarySchema::index));
    }

    private static ColumnSchema column(Map<String, String> row) {
        String extra = row.getOrDefault("EXTRA", "").toUpperCase(Locale.ROOT);
        String defaultText = row.get("DEFAULT");
        boolean computed = extra.contains("DEFAULT_GENERATED");
        return new ColumnSchema(
                ShardText.cell(row, "FIELD"),
                type(ShardText.cell(row, "TYPE"), row.get("COLLATION")),
                ShardText.cell(row, "NULL").equals("YES"),
                defaultText == null ? null : new ColumnSchema.Default(defaultText, computed),
                extra.contains("AUTO_INCREMENT"),
                extra.contains(" GENERATED") ? new ColumnSchema.Generated("", extra.contains("STORED")) : null,
                extra.contains("INVISIBLE"),
                extra.contains("ON UPDATE"));
    }

    private static ColumnType type(String definition, @Nullable String collationName) {
        Matcher parts = TYPE.matcher(definition);
        if (!parts.matches()) {
            throw new IllegalStateException("unreadable column type " + definition);
        }
        String dataType = parts.group(1);
        int first = Integer.parseInt(Objects.requireNonNullElse(parts.group(2), "0"));
        int second = Integer.parseInt(Objects.requireNonNullElse(parts.group(3), "0"));
        boolean isString = dataType.endsWith("char") || dataType.endsWith("binary");
        boolean hasSeconds = dataType.contains("time");
        Optional<MysqlCollation> collation = Optional.ofNullable(collationName).flatMap(MysqlCollation::named);
        return new ColumnType(
                dataType,
                definition,
                definition.endsWith(" unsigned") || definition.endsWith(" zerofill"),
                isString ? first : 0,
                isString || hasSeconds ? 0 : first,
                hasSeconds ? first : second,
                collation.map(known -> known.charset().mysqlName()).orElse(null),
                collation.map(MysqlCollation::name).orElse(null));
    }

    private static IndexSchema index(List<Map<String, String>> parts) {
        String name = ShardText.cell(parts.getFirst(), "KEY_NAME");
        IndexSchema.Kind unique = name.equals("PRIMARY") ? IndexSchema.Kind.PRIMARY : IndexSchema.Kind.UNIQUE;
        return new IndexSchema(
                name,
                ShardText.cell(parts.getFirst(), "NON_UNIQUE").equals("1") ? IndexSchema.Kind.PLAIN : unique,
                Lists.map(
                        parts,
                        part -> new IndexSchema.Part(
                                part.get("COLUMN_NAME"),
                                part.get("EXPRESSION"),
                                Integer.parseInt(part.getOrDefault("SUB_PART", "0")),
                                part.getOrDefault("COLLATION", "").equals("D"))));
    }
}
