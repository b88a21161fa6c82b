package io.shardgate.integration.bed;

import java.util.ArrayList;
import java.util.List;

/** Words the failure of a comparison: the statement, what only one side said, and both answers. */
final class Mismatch {
    private static final int SHOWN_LINES = 30;
    private static final int SHOWN_CHARACTERS = 400;

    private Mismatch() {}

    static String describe(Sql sql, Answer proxy, Answer reference) {
        List<String> proxyFacts = proxy.facts(sql.inOrder());
        List<String> referenceFacts = reference.facts(sql.inOrder());
        List<String> onlyProxy = without(proxyFacts, referenceFacts);
        List<String> onlyReference = without(referenceFacts, proxyFacts);
        String difference = onlyProxy.isEmpty() && onlyReference.isEmpty()
                ? "Only the order differs.\n"
                : section("Only from Shardgate", onlyProxy) + section("Only from MySQL", onlyReference);
        return section("Shardgate and MySQL disagree on", List.of(sql.toString()))
                + difference
                + section("Shardgate's answer" + message(proxy), proxyFacts)
                + section("MySQL's answer" + message(reference), referenceFacts);
    }

    private static String message(Answer answer) {
        return answer.failed() ? " (" + answer.failure().message() + ")" : "";
    }

    private static List<String> without(List<String> facts, List<String> others) {
        List<String> rest = new ArrayList<>(facts);
        others.forEach(rest::remove);
        return rest;
    }

    private static String section(String title, List<String> lines) {
        StringBuilder text = new StringBuilder(title + ":\n");
        lines.stream()
                .limit(SHOWN_LINES)
                .map(line -> line.length() > SHOWN_CHARACTERS ? line.substring(0, SHOWN_CHARACTERS) + "..." : line)
                .forEach(line -> text.append("  ").append(line).append('\n'));
        if (lines.size() > SHOWN_LINES) {
            text.append("  and ").append(lines.size() - SHOWN_LINES).append(" more\n");
        }
        return text.toString();
    }
}
