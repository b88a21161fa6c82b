package io.shardgate.routing.sql.lexer;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.key.Value;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class LexerPropertiesTest {
    @Property(seed = "1")
    void quotedBytesReadBack(@ForAll("awkwardBytes") byte[] value, @ForAll("dialects") Dialect dialect) {
        byte[] literal = Quoted.string(value, dialect);
        Tokens tokens = Lexer.lex(literal, 0, literal.length, dialect);

        assertThat(tokens.count()).isEqualTo(1);
        assertThat(Constants.read(tokens, 0, 1, index -> new Value.Null()))
                .isEqualTo(new Value.Text(value, dialect.charset().mysqlName()));
    }

    @Property(seed = "2")
    void quotedNamesReadBack(@ForAll("text") String name, @ForAll("dialects") Dialect dialect) {
        byte[] quoted = Quoted.identifier(name, dialect);
        Tokens tokens = Lexer.lex(quoted, 0, quoted.length, dialect);

        assertThat(tokens.count()).isEqualTo(1);
        assertThat(tokens.name(0)).isEqualTo(name);
    }

    /** What is forwarded to a shard must read there as it did here. */
    @Property(seed = "3", tries = 5000)
    void aStatementsTextLexesToTheSameTokens(@ForAll("text") String text, @ForAll("dialects") Dialect dialect) {
        Tokens tokens;
        try {
            tokens = Lexer.lex(text + "\nz", dialect);
        } catch (SqlError error) {
            assertThat(error.code()).isEqualTo(1064);
            return;
        }
        Tokens again = Lexer.lex(tokens.text(), tokens.textStart(), tokens.textEnd(), dialect);

        assertThat(again.nextStatement()).isEqualTo(-1);
        assertThat(again.shape()).isEqualTo(tokens.shape());
    }

    @Provide
    Arbitrary<byte[]> awkwardBytes() {
        return Arbitraries.of(0, 0x22, 0x25, 0x27, 0x5c, 0x60, 0x6e, 0x81, 0x95, 0xa5, 0xbf, 0xff)
                .map(Integer::byteValue)
                .array(byte[].class)
                .ofMaxSize(12);
    }

    @Provide
    Arbitrary<String> text() {
        return Arbitraries.of(
                        "a",
                        "1",
                        "e",
                        "x",
                        ".",
                        " ",
                        "\n",
                        "'",
                        "\"",
                        "`",
                        "\\",
                        "-",
                        "#",
                        "/",
                        "*",
                        "/*",
                        "*/",
                        "/*!",
                        "/*!99999",
                        "/*!80000",
                        "/*+",
                        "select",
                        "@",
                        "表")
                .list()
                .ofMaxSize(10)
                .map(pieces -> String.join("", pieces));
    }

    @Provide
    Arbitrary<Dialect> dialects() {
        return Arbitraries.of(MysqlCharset.UTF8MB4, MysqlCharset.GBK, MysqlCharset.SJIS, MysqlCharset.BIG5)
                .flatMap(charset -> Arbitraries.of("", "ANSI_QUOTES", "NO_BACKSLASH_ESCAPES")
                        .map(Dialect.DEFAULT.withCharset(charset)::withSqlMode));
    }
}
