package io.shardgate.routing.lexer;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** One of MySQL 8.4's collations. Handshakes and column definitions name them by id. */
public record MysqlCollation(int id, String name, MysqlCharset charset) {
    private static final Map<Integer, MysqlCollation> BY_ID = load();

    public static Optional<MysqlCollation> byId(int id) {
        return Optional.ofNullable(BY_ID.get(id));
    }

    public static Optional<MysqlCollation> named(String name) {
        String canonical = name.replaceFirst("(?i)^utf8_", "utf8mb3_");
        return BY_ID.values().stream()
                .filter(collation -> collation.name.equalsIgnoreCase(canonical))
                .findAny();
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
