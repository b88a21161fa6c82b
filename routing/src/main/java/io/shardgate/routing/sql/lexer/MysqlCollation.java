package io.shardgate.routing.sql.lexer;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** One of MySQL 8.4's collations. Handshakes and column definitions name them by id. */
public record MysqlCollation(int id, String name, MysqlCharset charset) {
    private static final Map<Integer, MysqlCollation> BY_ID = load();

    private static final Map<String, MysqlCollation> BY_NAME =
            BY_ID.values().stream().collect(Collectors.toUnmodifiableMap(MysqlCollation::name, collation -> collation));

    /** The lowest-numbered collation of a character set, which is enough to label text with that set. */
    public static MysqlCollation firstOf(MysqlCharset charset) {
        return BY_ID.values().stream()
                .filter(collation -> collation.charset == charset)
                .min(Comparator.comparingInt(MysqlCollation::id))
                .orElseThrow();
    }

    public static Optional<MysqlCollation> byId(int id) {
        return Optional.ofNullable(BY_ID.get(id));
    }

    public static Optional<MysqlCollation> named(String name) {
        return Optional.ofNullable(BY_NAME.get(name.toLowerCase(Locale.ROOT).replace("utf8_", "utf8mb3_")));
    }

    private static Map<Integer, MysqlCollation> load() {
        try (InputStream table = Objects.requireNonNull(MysqlCollation.class.getResourceAsStream("collations.txt"))) {
            return new String(table.readAllBytes(), StandardCharsets.US_ASCII)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .map(MysqlCollation::parse)
                    .collect(Collectors.toUnmodifiableMap(MysqlCollation::id, collation -> collation));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static MysqlCollation parse(String line) {
        String[] fields = line.split(" ", 2);
        MysqlCharset charset = MysqlCharset.named(fields[1].split("_", 2)[0]).orElseThrow();
        return new MysqlCollation(Integer.parseInt(fields[0]), fields[1], charset);
    }
}
