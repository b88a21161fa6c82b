package io.shardgate.proxy.statement.prepare;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Converts a user variable, stored in {@link Settings} as a literal, to a parameter of the same type and value. */
final class VariableParameters {
    private static final Pattern STRING = Pattern.compile("_(\\w+) x'(\\p{XDigit}*+)'.*");
    private static final Pattern CAST = Pattern.compile("CAST\\((\\S+) AS (\\w+).*");

    private VariableParameters() {}

    static Parameter of(String name, SessionState session) {
        String sql = session.settings().get(Settings.userVariable(name)).orElse(null);
        if (sql == null || Settings.isNull(sql)) {
            return new Parameter(FieldType.NULL, false, null);
        }
        Matcher string = STRING.matcher(sql);
        if (string.matches()) {
            return text(
                    HexFormat.of().parseHex(string.group(2)),
                    string.group(1),
                    session.dialect().charset());
        }
        Matcher cast = CAST.matcher(sql);
        if (cast.matches()) {
            return cast.group(2).equals("UNSIGNED")
                    ? bits(FieldType.LONGLONG, true, Long.parseUnsignedLong(cast.group(1)))
                    : decimal(cast.group(1));
        }
        if (sql.contains("e")) {
            return bits(FieldType.DOUBLE, false, Double.doubleToRawLongBits(Double.parseDouble(sql)));
        }
        return sql.contains(".") ? decimal(sql) : Parameter.of(Long.parseLong(sql));
    }

    private static Parameter bits(int type, boolean unsigned, long bits) {
        return new Parameter(
                type, unsigned, new PayloadWriter().integer(bits, Long.BYTES).toBytes());
    }

    private static Parameter decimal(String digits) {
        return new Parameter(FieldType.NEWDECIMAL, false, digits.getBytes(US_ASCII));
    }

    /** Converts the string to the client's character set, which is how MySQL reads a text parameter. */
    private static Parameter text(byte[] bytes, String charsetName, MysqlCharset client) {
        if (charsetName.equals("binary") || charsetName.equals(client.mysqlName())) {
            return new Parameter(charsetName.equals("binary") ? FieldType.BLOB : FieldType.VAR_STRING, false, bytes);
        }
        return MysqlCharset.named(charsetName)
                .map(charset -> charset.decode(bytes))
                .filter(text -> survives(text, client))
                .map(text -> new Parameter(FieldType.VAR_STRING, false, client.encode(text)))
                .orElseThrow(() ->
                        ErrorCode.UNSUPPORTED.error("a variable whose text the client's character set can't hold"));
    }

    private static boolean survives(String text, MysqlCharset charset) {
        byte[] bytes = charset.encode(text);
        return text.indexOf('\uFFFD') < 0 && charset.decode(bytes).equals(text);
    }
}
