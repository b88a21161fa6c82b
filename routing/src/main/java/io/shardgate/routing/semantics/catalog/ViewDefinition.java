package io.shardgate.routing.semantics.catalog;

import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.lexer.Tokens;

/**
 * A view's definition.
 *
 * @param query as MySQL rewrote it, under the default quoting rules and with keyspaces in place of databases; empty if
 *     the backend user may not see it
 * @param collation the collation of its string literals: the connection's, when the view was created
 * @param isCharsetDefault whether that is the default collation of its character set, which an introducer gives
 * @param materialized whether the view has ALGORITHM = TEMPTABLE
 */
public record ViewDefinition(String query, MysqlCollation collation, boolean isCharsetDefault, boolean materialized) {
    public Tokens tokens() {
        return Lexer.lex(query, Dialect.DEFAULT);
    }

    /**
     * Whether a string is the path of JSON_TABLE or JSON_VALUE, where MySQL's grammar takes no hexadecimal literal. In
     * a view's stored text, JSON_VALUE always has a RETURNING clause.
     */
    public static boolean isJsonPath(Tokens tokens, int index) {
        return tokens.is(index - 1, "PATH") || tokens.is(index + 1, "COLUMNS") || tokens.is(index + 1, "RETURNING");
    }
}
