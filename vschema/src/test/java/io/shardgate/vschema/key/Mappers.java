package io.shardgate.vschema.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.vindex.Functions;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Builds mappers and values from short, SQL-like text. */
final class Mappers {
    private static final Pattern TYPE =
            Pattern.compile("(\\w+)(?:\\((?:(\\d+)(?:,(\\d+))?|.*)\\))?( unsigned)?(?: (\\w+))?");

    private Mappers() {}

    /** Types are written like {@code decimal(10,2)} or {@code varchar(5) utf8mb4_bin}. */
    static KeyMapper of(String declaration, String... types) {
        FunctionalVindex vindex =
                new FunctionalVindex("v", declaration.split(" ", 2)[0], Map.of(), Functions.of(declaration));
        return KeyMapper.of(
                new ColumnVindex(vindex, Collections.nCopies(types.length, "c"), true, false),
                Stream.of(types).map(Mappers::type).toList());
    }

    private static ColumnType type(String definition) {
        MatchResult parts = TYPE.matcher(definition).results().findFirst().orElseThrow();
        int size = Integer.parseInt(requireNonNullElse(parts.group(2), "0"));
        int scale =
                parts.group(1).equals("datetime") ? size : Integer.parseInt(requireNonNullElse(parts.group(3), "0"));
        String collation = parts.group(5);
        return new ColumnType(
                parts.group(1),
                definition,
                parts.group(4) != null,
                size,
                size,
                scale,
                collation == null ? null : collation.split("_", 2)[0],
                collation);
    }

    static Value text(String text) {
        return new Value.Text(text.getBytes(UTF_8), "utf8mb4");
    }

    static Value literal(String literal) {
        if (literal.equals("NULL")) {
            return new Value.Null();
        }
        if (literal.startsWith("'")) {
            return text(literal.substring(1, literal.length() - 1));
        }
        if (literal.startsWith("0x")) {
            return new Value.Bits(HexFormat.of().parseHex(literal.substring(2)));
        }
        return literal.contains("e")
                ? new Value.Approximate(Double.parseDouble(literal))
                : new Value.Exact(new BigDecimal(literal));
    }

    static List<Value> literals(String literals) {
        return Stream.of(literals.split(",")).map(Mappers::literal).toList();
    }
}
