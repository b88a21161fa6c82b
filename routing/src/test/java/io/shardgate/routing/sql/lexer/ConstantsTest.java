package io.shardgate.routing.sql.lexer;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConstantsTest {
    private static Value read(String sql) {
        Tokens tokens = Lexer.lex(sql, Dialect.DEFAULT);
        return Constants.read(tokens, 0, tokens.count(), index -> new Value.Temporal("parameter " + index));
    }

    @ParameterizedTest
    @CsvSource({"007, 7", "- 5, -5", "+1.50, 1.50", "18446744073709551616, 18446744073709551616", "true, 1", "FALSE, 0"
    })
    void readsExactNumbers(String sql, BigDecimal expected) {
        assertThat(read(sql)).isEqualTo(new Value.Exact(expected));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " | ", quoteCharacter = '§', textBlock = """
            'a\\0\\'b' | 61002762 | utf8mb4
            "d\\"e""f" | 6422652266 | utf8mb4
            '\\%\\_\\q\\Z\\n' 'é' | 5c255c5f711a0ac3a9 | utf8mb4
            N'a' 'b' | 6162 | utf8mb3
            _BINARY 'a' | 61 | binary
            _latin1 0xe9 | e9 | latin1
            """)
    void readsStrings(String sql, String hex, String charset) {
        assertThat(read(sql)).isEqualTo(new Value.Text(HexFormat.of().parseHex(hex), charset));
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '"',
            value = {"0x141, 0141", "x'00fF', 00ff", "0b100000001, 0101", "b'', \"\""})
    void readsBits(String sql, String hex) {
        assertThat(read(sql)).isEqualTo(new Value.Bits(HexFormat.of().parseHex(hex)));
    }

    @Test
    void readsTheOtherKinds() {
        assertThat(read("-1e3")).isEqualTo(new Value.Approximate(-1000));
        assertThat(read("null")).isEqualTo(new Value.Null());
        assertThat(read("DATE '2020-01-01'")).isEqualTo(new Value.Temporal("2020-01-01"));
        assertThat(read("?")).isEqualTo(new Value.Temporal("parameter 0"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "1 + 1", "-'1'", "-?", "DEFAULT", "1e999", "'a' COLLATE utf8mb4_bin"})
    void leavesTheRestToMysql(String sql) {
        assertThat(read(sql)).isEqualTo(new Value.Opaque());
    }
}
