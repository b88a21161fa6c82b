package io.shardgate.proxy.statement.set;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.statement.query.QueryRunner;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Evaluates expressions with {@code SELECT .. INTO} scratch variables, and returns their values as SQL literals. */
public final class ComputedValues {
    private static final Pattern STRING = Pattern.compile("_\\w+ x'(\\p{XDigit}*+)'");

    private ComputedValues() {}

    public static List<String> of(StatementContext context, List<SqlTemplate> expressions, QueryRunner queries) {
        ResultStream answer = ResultStream.discarding();
        List<String> values = evaluate(context, expressions, queries, answer);
        context.answer().raise(answer.diagnostics());
        return Lists.generate(
                values.size(),
                index -> Settings.isNull(values.get(index))
                                && STRING.matcher(values.get(index)).find()
                        ? nullString(context, expressions.get(index), queries)
                        : values.get(index));
    }

    /** Finds a NULL string's collation with a second query, as a variable that is assigned NULL keeps its old one. */
    private static String nullString(StatementContext context, SqlTemplate expression, QueryRunner queries) {
        // COLLATION doesn't evaluate its argument. CONCAT gives a date the collation that a variable would.
        SqlTemplate collationQuery = SqlTemplate.of("CAST(COLLATION(CONCAT(", expression, ")) AS BINARY)");
        Matcher name = STRING.matcher(evaluate(context, List.of(collationQuery), queries, ResultStream.discarding())
                .getFirst());
        return Optional.of(name)
                .filter(Matcher::lookingAt)
                .flatMap(found -> MysqlCollation.named(new String(HexFormat.of().parseHex(found.group(1)), US_ASCII)))
                .map(collation -> Settings.nullLike(
                        "_%s x'' COLLATE `%s`".formatted(collation.charset().mysqlName(), collation.name())))
                .orElse("NULL");
    }

    private static List<String> evaluate(
            StatementContext context, List<SqlTemplate> expressions, QueryRunner queries, ResultStream answer) {
        SessionState session = context.session();
        List<String> scratch =
                Lists.generate(expressions.size(), index -> Settings.userVariable("_shardgate_value" + index));
        SqlTemplate query = SqlTemplate.of(
                SqlTemplate.clause("SELECT", ",", expressions), "LIMIT 1 INTO " + String.join(", ", scratch));
        try {
            queries.run(context.derive(query, answer));
            return Lists.map(scratch, key -> session.settings().get(key).orElse("NULL"));
        } finally {
            session.setSettings(
                    session.settings().with(scratch.stream().collect(Collectors.toMap(key -> key, key -> "NULL"))));
        }
    }
}
