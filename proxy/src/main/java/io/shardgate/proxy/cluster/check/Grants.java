package io.shardgate.proxy.cluster.check;

import static java.util.stream.Collectors.joining;

import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An account's privileges, parsed from SHOW GRANTS, the only source that includes those of active roles. */
public final class Grants {
    static final String GLOBAL = "*";

    private static final Pattern LINE =
            Pattern.compile("(GRANT|REVOKE) ([A-Z_, ]+) ON (?:\\*|([`\"])(.+)\\3)\\.\\* (?:TO|FROM) .*");
    private static final Pattern TABLE_LINE = Pattern.compile("GRANT (.+?) ON ([`\"])(.+?)\\2\\.\\2.+ TO .*");
    private static final Pattern WILDCARD_TOKEN = Pattern.compile("\\\\?.");

    private final List<MatchResult> lines;
    private final List<MatchResult> tableLines;

    public Grants(List<String> shown) {
        lines = matching(LINE, shown);
        tableLines = matching(TABLE_LINE, shown);
    }

    private static List<MatchResult> matching(Pattern pattern, List<String> shown) {
        return shown.stream()
                .map(pattern::matcher)
                .filter(Matcher::matches)
                .map(Matcher::toMatchResult)
                .toList();
    }

    boolean hasOnSomeTable(String database, String privilege) {
        return tableLines.stream()
                .filter(line -> line.group(3).replace("``", "`").equals(database))
                .anyMatch(line ->
                        line.group(1).contains(privilege) || line.group(1).equals("ALL PRIVILEGES"));
    }

    /** The privileges from the list that the account lacks on a database, or on {@link #GLOBAL}. */
    public List<String> missing(String database, List<String> privileges) {
        return Lists.filter(
                privileges, privilege -> !says("GRANT", privilege, database) || says("REVOKE", privilege, database));
    }

    private boolean says(String verb, String privilege, String database) {
        return lines.stream()
                .filter(line -> line.group(1).equals(verb))
                .filter(line -> line.group(4) == null || (!database.equals(GLOBAL) && matches(line.group(4), database)))
                .map(line -> List.of(line.group(2).split(", ?")))
                .anyMatch(listed -> listed.contains(privilege) || listed.contains("ALL PRIVILEGES"));
    }

    /** A grant's database name may contain the LIKE wildcards % and _. */
    private static boolean matches(String pattern, String database) {
        return database.matches(WILDCARD_TOKEN
                .matcher(pattern.replace("``", "`"))
                .results()
                .map(MatchResult::group)
                .map(token -> switch (token) {
                    case "%" -> ".*";
                    case "_" -> ".";
                    default -> Pattern.quote(token.substring(token.length() - 1));
                })
                .collect(joining()));
    }
}
