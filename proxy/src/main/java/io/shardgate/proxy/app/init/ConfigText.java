package io.shardgate.proxy.app.init;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes a proposal's two YAML files. */
final class ConfigText {
    private static final Pattern PLAIN = Pattern.compile("(?i)(?!(?:null|true|false|yes|no|on|off)$)[a-z_]\\w*");
    private static final Pattern NEEDS_ESCAPE = Pattern.compile("[\"\\\\\\p{Cc}\\p{Zl}\\p{Zp}]");

    private ConfigText() {}

    static String config(Layout layout) {
        List<String> names = layout.shardNames();
        String shards = IntStream.range(0, names.size())
                .mapToObj(index -> "      %s: {primary: %s, database: %s}\n"
                        .formatted(
                                names.get(index),
                                scalar(layout.serverOf(index).toString()),
                                scalar(layout.keyspace() + "_" + index)))
                .collect(Collectors.joining());
        return """
                # Proposed by `shardgate init`. docs/configuration.md describes every key.

                # Where clients connect. Add `tls` before you open it to other machines.
                listen: %s
                # The status page, /metrics and /health.
                # admin: 127.0.0.1:15000

                # Your application's account on the proxy. ${NAME} is read from the environment.
                users:
                  app: {password: "${APP_PASSWORD}"}

                # The proxy's account on every server. docs/migration.md has its GRANTs.
                backend: {user: shardgate, password: "${MYSQL_PASSWORD}"}

                keyspaces:
                  %s:
                    vschema: %s
                    # Equal ranges of keyspace ids. `serve` creates the databases.
                    shards:
                %s""".formatted(scalar(layout.listen()), scalar(layout.keyspace()), scalar(layout.vschemaFile()), shards);
    }

    static String vschema(SourceSchema source, Map<String, TablePlacement> placements) {
        Set<String> vindexes = new TreeSet<>();
        StringBuilder tables = new StringBuilder();
        placements.forEach((name, placement) -> {
            String note = String.format(
                    Locale.ROOT,
                    "About %,d rows: %s.",
                    requireNonNull(source.tables().get(name)).rows(),
                    placement.reason());
            tables.append(
                    switch (placement) {
                        case TablePlacement.Sharded sharded -> {
                            vindexes.add(sharded.vindex());
                            yield "  # %s\n  %s:\n    column_vindexes: [{column: %s, name: %s}]\n"
                                    .formatted(oneLine(note), scalar(name), scalar(sharded.column()), sharded.vindex());
                        }
                        case TablePlacement.EveryShard copied ->
                            "  # %s Every shard has a copy, and a write goes to all.\n  %s: {type: reference}\n"
                                    .formatted(oneLine(note), scalar(name));
                        case TablePlacement.FirstShard whole ->
                            "  # %s is not listed, so it lives whole on the first shard. %s\n"
                                    .formatted(oneLine(name), oneLine(note));
                    });
        });
        return """
                # Proposed by `shardgate init` from keys and sizes; it has not seen your queries. A statement that names its
                # table's vindex column goes to one shard, and any other asks them all. Choose before you load rows: a
                # table's first vindex can't change afterwards. docs/vschema.md describes every key.
                sharded: true
                vindexes:
                %stables:
                %s""".formatted(Lists.join("", vindexes, type -> "  %s: {type: %s}\n".formatted(type, type)), tables);
    }

    /** Replaces line breaks, which a table's name may contain and which would end a comment. */
    static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
    }

    static String scalar(String text) {
        Function<MatchResult, String> escape =
                found -> "\\\\u%04x".formatted((int) found.group().charAt(0));
        return PLAIN.matcher(text).matches()
                ? text
                : '"' + NEEDS_ESCAPE.matcher(text).replaceAll(escape) + '"';
    }
}
