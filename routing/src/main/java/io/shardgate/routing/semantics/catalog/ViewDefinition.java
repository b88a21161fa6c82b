package io.shardgate.routing.semantics.catalog;

import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.lexer.Tokens;

/**
 * What a view stands for.
 *
 * @param query as MySQL rewrote it, under the default quoting rules and with keyspaces in place of databases; empty
 *     when MySQL won't show it
 * @param collation that of its strings without an introducer: the connection's, when the view was created
 * @param isCharsetDefault whether an introducer alone gives a string that collation
 * @param materialized whether it says ALGORITHM = TEMPTABLE
 */
public record ViewDefinition(String query, MysqlCollation collation, boolean isCharsetDefault, boolean materialized) {
    public Tokens tokens() {
        return Lexer.lex(query, Dialect.DEFAULT);
    }

    /**
     * Whether a string is the path of JSON_TABLE or JSON_VALUE, where the grammar takes no hexadecimal literal. The text
     * that MySQL stores always has the RETURNING clause.
     */
    public static boolean isJsonPath(Tokens tokens, int index) {
        return tokens.is(index - 1, "PATH") || tokens.is(index + 1, "COLUMNS") || tokens.is(index + 1, "RETURNING");
    }
}
