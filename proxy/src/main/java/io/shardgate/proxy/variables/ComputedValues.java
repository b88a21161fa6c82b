package io.shardgate.proxy.variables;

import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.locks.Queries;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.splice.SqlTemplate;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Has expressions evaluated as a query would, and gives their values as {@link Settings} spells them. */
public final class ComputedValues {
    private ComputedValues() {}

    public static List<String> of(Execution execution, List<SqlTemplate> expressions, Queries queries) {
        SessionState session = execution.session();
        List<String> scratch = IntStream.range(0, expressions.size())
                .mapToObj(index -> Settings.userVariable("_shardgate_value" + index))
                .toList();
        SqlTemplate query = SqlTemplate.of(
                SqlTemplate.clause("SELECT", ",", expressions), "LIMIT 1 INTO " + String.join(", ", scratch));
        Answer answer = new Answer(null, null);
        try {
            queries.run(execution.derive(query, answer));
            execution.answer().raise(answer.diagnostics());
            return scratch.stream()
                    .map(key -> session.settings()
                            .get(key)
                            .filter(value -> !value.equals(Settings.SET_TO_NULL))
                            .orElse("NULL"))
                    .toList();
        } finally {
            session.setSettings(
                    session.settings().with(scratch.stream().collect(Collectors.toMap(key -> key, key -> "NULL"))));
        }
    }
}
