package io.shardgate.integration.random;

import io.shardgate.integration.bed.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * One statement of a script.
 *
 * @param file the content of the file that it loads, or empty
 * @param followUp reads what it left in the session, or is empty
 */
record Step(Kind kind, Piece statement, boolean prepared, String file, String followUp) {
    /** The lines of a run's totals. */
    enum Kind {
        INSERT_VALUES(true),
        INSERT_SET(true),
        INSERT_SELECT(true),
        INSERT_IGNORE(true),
        REPLACE(true),
        ON_DUPLICATE_KEY_UPDATE(true),
        LOAD_DATA(true),
        UPDATE(true),
        UPDATE_OF_KEYS(true),
        UPDATE_OF_A_JOIN(true),
        DELETE(true),
        DELETE_OF_A_JOIN(true),
        WRITE_THROUGH_A_VIEW(true),
        TRUNCATE(true),
        TEMPORARY_TABLE(true),
        VIEW(true),
        TRANSACTION(true),
        SETTING(false),
        USER_VARIABLE(false),
        SELECT(false);

        final boolean mayChangeRows;

        Kind(boolean mayChangeRows) {
            this.mayChangeRows = mayChangeRows;
        }

        boolean setsUpSession() {
            return List.of(TEMPORARY_TABLE, VIEW, SETTING, USER_VARIABLE).contains(this);
        }
    }

    static Step of(Kind kind, Piece statement) {
        return new Step(kind, statement, false, "", "");
    }

    static Step of(Kind kind, String statement) {
        return of(kind, Piece.words(statement));
    }

    Step asPrepared(boolean wanted) {
        return new Step(kind, statement, wanted, file, followUp);
    }

    Step followedBy(String query) {
        return new Step(kind, statement, prepared, file, query);
    }

    Sql sql() {
        return statement.sql(prepared);
    }

    List<Step> simplifications() {
        List<Step> all = new ArrayList<>(List.of(asPrepared(false), followedBy("")));
        all.removeIf(this::equals);
        statement.simplifications().forEach(simpler -> all.add(new Step(kind, simpler, prepared, file, followUp)));
        return all;
    }

    /** As input for the mysql client, which can't use the binary protocol and so is told of it in a comment. */
    @Override
    public String toString() {
        return Piece.join(
                        "\n",
                        Stream.of(
                                        file.isEmpty() ? "" : "system printf '" + escapedFile() + "' > " + Loads.FILE,
                                        prepared ? "-- " + sql().toString().replace("\n ", ";") : "",
                                        statement.text() + ";",
                                        followUp.isEmpty() ? "" : followUp + ";")
                                .toList())
                .text();
    }

    private String escapedFile() {
        return file.replace("\\", "\\\\")
                .replace("\n", "\\n")
                .replace("\t", "\\t")
                .replace("'", "\\047");
    }
}
