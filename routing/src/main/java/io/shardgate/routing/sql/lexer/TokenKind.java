package io.shardgate.routing.sql.lexer;

public enum TokenKind {
    /** A keyword or an unquoted name. */
    WORD,
    /** An unquoted name that can't be a keyword, because it stands beside a {@code .} qualifier. */
    IDENTIFIER,
    /** In backticks, or in double quotes under ANSI_QUOTES. */
    QUOTED_IDENTIFIER,
    /** A character set before a literal, such as {@code _utf8mb4}. */
    INTRODUCER,
    INTEGER,
    DECIMAL,
    FLOAT,
    STRING,
    /** {@code N'..'} */
    NATIONAL_STRING,
    /** {@code $tag$..$tag$}, the body of a routine in another language. */
    DOLLAR_STRING,
    /** {@code 0x41} or {@code x'41'} */
    HEX,
    /** {@code 0b1} or {@code b'1'} */
    BITS,
    /** {@code ?} */
    PARAMETER,
    /** {@code @name}, quoted or not; also the host of an account. */
    USER_VARIABLE,
    /** {@code @@name} or {@code @@scope.name} */
    SYSTEM_VARIABLE,
    /** An operator or punctuation. */
    SYMBOL,
    /** An optimizer hint comment with its markers, directly after SELECT, INSERT, REPLACE, UPDATE or DELETE. */
    HINT,
    /** The list after IN with its parentheses, when it holds only constants or only equally wide tuples of them. */
    CONSTANT_LIST,
    /** All rows after an INSERT's VALUES, when they hold only constants and DEFAULT. */
    CONSTANT_ROWS,
    /** Any position outside the statement. */
    END;

    public boolean isNumber() {
        return this == INTEGER || this == DECIMAL || this == FLOAT;
    }

    public boolean isLiteral() {
        return isNumber() || this == STRING || this == NATIONAL_STRING || this == HEX || this == BITS;
    }

    public boolean isFolded() {
        return this == CONSTANT_LIST || this == CONSTANT_ROWS;
    }
}
