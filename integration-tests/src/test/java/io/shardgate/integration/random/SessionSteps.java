package io.shardgate.integration.random;

import io.shardgate.integration.random.Step.Kind;
import java.util.ArrayList;
import java.util.List;

/** Generates a client's options, its settings and its transaction statements. */
final class SessionSteps {
    private final Dice dice;
    private final List<String> options = new ArrayList<>();
    private final boolean sendsUtf8;
    private boolean begun;

    SessionSteps(Dice dice) {
        this.dice = dice;
        sendsUtf8 = dice.percent(75);
        if (!sendsUtf8) {
            options.add("characterEncoding=" + dice.of("Cp1252", "Cp1252", "ISO8859_2", "GBK", "Cp850"));
        }
        if (dice.percent(30)) {
            options.add("useAffectedRows=false");
        }
    }

    List<String> options() {
        return options;
    }

    Step transaction() {
        String savepoint = dice.of("first", "first", "second");
        String sql = !begun
                ? dice.of("BEGIN", "BEGIN", "START TRANSACTION", "SET autocommit = 0", rareBeginning())
                : dice.of(
                        "COMMIT",
                        "COMMIT",
                        "ROLLBACK",
                        "SAVEPOINT " + savepoint,
                        "SAVEPOINT " + savepoint,
                        "SAVEPOINT " + savepoint,
                        "ROLLBACK TO " + savepoint,
                        "ROLLBACK TO " + savepoint,
                        dice.of(
                                "RELEASE SAVEPOINT " + savepoint,
                                "COMMIT AND CHAIN",
                                "ROLLBACK AND CHAIN",
                                "SET autocommit = 1",
                                "BEGIN"));
        begun = !List.of("COMMIT", "ROLLBACK", "SET autocommit = 1").contains(sql);
        return Step.of(Kind.TRANSACTION, sql);
    }

    private String rareBeginning() {
        return dice.percent(15) ? "START TRANSACTION READ ONLY" : "START TRANSACTION WITH CONSISTENT SNAPSHOT";
    }

    Step setting() {
        String sql = switch (dice.between(0, 7)) {
            case 0, 1 ->
                "SET SESSION TRANSACTION ISOLATION LEVEL "
                        + dice.of("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE");
            case 2, 3 ->
                "SET sql_mode = "
                        + dice.of(
                                "''",
                                "''",
                                "DEFAULT",
                                "'TRADITIONAL'",
                                "'ANSI,STRICT_ALL_TABLES'",
                                "'NO_BACKSLASH_ESCAPES,STRICT_TRANS_TABLES'");
            case 4 -> "SET time_zone = " + dice.of("'+05:30'", "'-08:00'");
            // The client goes on sending the same bytes, which must give characters that every column can store.
            default ->
                sendsUtf8
                        ? "SET NAMES "
                                + dice.of(
                                        "latin1",
                                        "binary",
                                        "utf8mb4 COLLATE utf8mb4_bin",
                                        "utf8mb4 COLLATE utf8mb4_general_ci")
                        : "SET character_set_results = " + dice.of("NULL", "utf8mb4", "binary");
        };
        return Step.of(Kind.SETTING, sql);
    }
}
