package io.shardgate.proxy.handler.batching;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.routing.plan.PointRead;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlWriter;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The query for several members' keys. Hidden columns map each row back to a member. They hold the key itself if it is
 * an integer, and otherwise the positions of the first and the last key that equal the row's under its collation.
 */
final class MergedQuery {
    private final PointRead read;
    private final List<Member> distinct;
    private final SqlWriter sql;
    private final List<Parameter> parameters = new ArrayList<>();

    MergedQuery(PointRead read, List<Member> members, Shard shard) {
        StatementContext first = members.getFirst().context();
        this.read = read;
        this.sql = first.rendering().writer(shard);
        Map<List<String>, Member> byKey = new LinkedHashMap<>();
        members.forEach(member -> byKey.putIfAbsent(member.key(), member));
        this.distinct = List.copyOf(byKey.values());
    }

    Request request() {
        boolean binary = distinct.getFirst().context().binary();
        // Padding to a power of two keeps the number of distinct prepared statements small.
        int count = binary ? Integer.highestOneBit(2 * distinct.size() - 1) : distinct.size();
        int[] listed = IntStream.range(0, count)
                .map(index -> Math.min(index, distinct.size() - 1))
                .toArray();
        sql.write(read.select());
        if (read.hasIntegerKey()) {
            read.key().forEach(part -> sql.text(", CAST(" + part.column() + " + 0 AS BINARY)"));
            sql.write(read.from());
            inList(listed);
        } else {
            firstMatch(listed, false);
            firstMatch(listed, true);
            sql.write(read.from());
            for (int index = 0; index < count; index++) {
                equalities(index == 0 ? "AND (" : "OR", listed[index]);
            }
        }
        return new Request(sql.text(")").finish().text(), binary ? parameters : null);
    }

    int hiddenColumns() {
        return read.hasIntegerKey() ? read.key().size() : 2;
    }

    /** The key of the members that a row is for; null if keys of different spellings both match it. */
    @Nullable
    List<String> keyOf(byte[] @Nullable [] cells) {
        List<String> hidden = new ArrayList<>(hiddenColumns());
        for (int index = cells.length - hiddenColumns(); index < cells.length; index++) {
            byte[] cell = cells[index];
            if (cell == null) {
                return null;
            }
            hidden.add(new String(cell, US_ASCII));
        }
        if (read.hasIntegerKey()) {
            return hidden;
        }
        if (!hidden.getFirst().equals(hidden.getLast())) {
            return null;
        }
        return distinct.get(Integer.parseInt(hidden.getFirst())).key();
    }

    private void inList(int[] listed) {
        boolean tuples = read.key().size() > 1;
        sql.text(read.key().stream()
                .map(PointRead.KeyPart::column)
                .collect(Collectors.joining(", ", "AND (", ") IN (")));
        for (int index = 0; index < listed.length; index++) {
            for (int part = 0; part < read.key().size(); part++) {
                if (part > 0 || index > 0) {
                    sql.text(part > 0 ? "," : tuples ? "), (" : ",");
                } else if (tuples) {
                    sql.text("(");
                }
                value(listed[index], read.key().get(part));
            }
        }
        sql.text(tuples ? ")" : "");
    }

    private void firstMatch(int[] listed, boolean backwards) {
        sql.text(", CAST(CASE");
        for (int step = 0; step < listed.length; step++) {
            int index = backwards ? listed.length - 1 - step : step;
            equalities("WHEN", listed[index]);
            sql.text("THEN " + listed[index]);
        }
        sql.text("END AS BINARY)");
    }

    private void equalities(String before, int member) {
        String separator = before;
        for (PointRead.KeyPart part : read.key()) {
            sql.text(separator + " " + part.column() + " =");
            value(member, part);
            separator = "AND";
        }
    }

    private void value(int member, PointRead.KeyPart part) {
        StatementContext context = distinct.get(member).context();
        Tokens tokens = context.tokens();
        sql.slice(tokens, part.value());
        if (tokens.kind(part.value().from()) == TokenKind.PARAMETER) {
            parameters.add(requireNonNull(context.parameters())
                    .get(tokens.parametersBefore(part.value().from())));
        }
    }
}
