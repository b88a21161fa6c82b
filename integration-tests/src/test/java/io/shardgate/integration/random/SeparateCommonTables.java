package io.shardgate.integration.random;

import io.shardgate.integration.bed.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives each use of a generated WITH query a definition of its own. MySQL 8.4 sometimes loses rows of a shared one. */
final class SeparateCommonTables {
    private static final Pattern WITH =
            Pattern.compile("(WITH (?:RECURSIVE )?)(w1 AS \\(.*\\)) " + Pattern.quote(Queries.END_OF_WITH) + "(.*)");
    private static final Pattern NAME = Pattern.compile("\\bw1\\b");

    private SeparateCommonTables() {}

    static Sql apply(Sql sql) {
        Matcher parts = WITH.matcher(sql.text());
        if (!parts.matches() || !NAME.matcher(parts.group(3)).find()) {
            return sql;
        }
        String definition = parts.group(2);
        int ownParameters =
                (int) definition.chars().filter(character -> character == '?').count();
        List<String> definitions = new ArrayList<>();
        List<Object> parameters = new ArrayList<>();
        String query = NAME.matcher(parts.group(3)).replaceAll(use -> {
            String name = "w1_" + definitions.size();
            definitions.add(NAME.matcher(definition).replaceAll(name));
            parameters.addAll(sql.parameters().subList(0, ownParameters));
            return name;
        });
        parameters.addAll(
                sql.parameters().subList(ownParameters, sql.parameters().size()));
        String text = parts.group(1) + String.join(", ", definitions) + query;
        return new Sql(text, text, sql.prepared(), parameters, sql.inOrder());
    }
}
