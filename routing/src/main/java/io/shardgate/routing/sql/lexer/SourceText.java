package io.shardgate.routing.sql.lexer;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;

/** A range of a client's bytes, with MySQL's classification of each byte in the session's character set. */
final class SourceText {
    private static final int QUOTED_IN_ERRORS = 80;

    final byte[] bytes;
    final int from;
    final int to;
    final Dialect dialect;

    SourceText(byte[] bytes, int from, int to, Dialect dialect) {
        this.bytes = bytes;
        this.from = from;
        this.to = to;
        this.dialect = dialect;
    }

    /** The byte at an offset. Past the end it is zero, as in MySQL's own buffer. */
    int at(int offset) {
        return offset < to ? bytes[offset] & 0xff : 0;
    }

    boolean isSpace(int offset) {
        return dialect.charset().isSpace(at(offset));
    }

    boolean isDigit(int offset) {
        int character = at(offset);
        return character >= '0' && character <= '9';
    }

    boolean isNamePart(int offset) {
        int character = at(offset);
        if (character >= 0x80) {
            return !isSpace(offset);
        }
        int lowerCase = character | 0x20;
        return (lowerCase >= 'a' && lowerCase <= 'z') || isDigit(offset) || character == '_' || character == '$';
    }

    int nextCharacter(int offset) {
        return offset + dialect.charset().step(bytes, offset, to);
    }

    int skipSpaces(int offset) {
        int end = offset;
        while (isSpace(end)) {
            end++;
        }
        return end;
    }

    /** Compares a range with upper-case ASCII, ignoring case. */
    boolean spells(int start, int end, String upperCase) {
        if (end - start != upperCase.length()) {
            return false;
        }
        for (int i = start; i < end; i++) {
            int character = bytes[i];
            if ((character >= 'a' && character <= 'z' ? character - 0x20 : character) != upperCase.charAt(i - start)) {
                return false;
            }
        }
        return true;
    }

    String decode(int start, int end) {
        return dialect.charset().decode(bytes, start, end);
    }

    SqlError syntaxError(String problem, int offset) {
        int line = 1;
        for (int i = from; i < offset; i++) {
            line += bytes[i] == '\n' ? 1 : 0;
        }
        String near = decode(offset, Math.min(to, offset + QUOTED_IN_ERRORS));
        return ErrorCode.SYNTAX.error(problem + " near '" + near + "' at line " + line);
    }
}
