package io.shardgate.routing.sql.lexer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DollarQuotesTest {
    @Test
    void areNamesBeforeMysql81() {
        String sql = "$a$ + $a$";
        assertThat(Lexer.lex(sql, Dialect.DEFAULT).kind(0)).isEqualTo(TokenKind.DOLLAR_STRING);
        Tokens older = Lexer.lex(sql, Dialect.DEFAULT.withServerVersion(80_033));
        assertThat(older.count()).isEqualTo(3);
        assertThat(older.name(2)).isEqualTo("$a$");
    }
}
