package io.shardgate.routing.sql.lexer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** MySQL's character sets. Those that Java lacks are read as ISO-8859-1, which keeps their bytes intact. */
public enum MysqlCharset {
    ARMSCII8("ISO-8859-1", 1),
    ASCII("US-ASCII", 1),
    BIG5("Big5", 2),
    /** MySQL reads the names in a binary client's statements as UTF-8. */
    BINARY("UTF-8", 1),
    CP1250("windows-1250", 1),
    CP1251("windows-1251", 1),
    CP1256("windows-1256", 1),
    CP1257("windows-1257", 1),
    CP850("IBM850", 1),
    CP852("IBM852", 1),
    CP866("IBM866", 1),
    CP932("windows-31j", 2),
    DEC8("ISO-8859-1", 1),
    EUCJPMS("x-eucJP-Open", 3),
    EUCKR("x-windows-949", 2),
    GB18030("GB18030", 4),
    GB2312("GB2312", 2),
    GBK("GBK", 2),
    GEOSTD8("ISO-8859-1", 1),
    GREEK("ISO-8859-7", 1),
    HEBREW("ISO-8859-8", 1),
    HP8("ISO-8859-1", 1),
    KEYBCS2("ISO-8859-1", 1),
    KOI8R("KOI8-R", 1),
    KOI8U("KOI8-U", 1),
    LATIN1("windows-1252", 1),
    LATIN2("ISO-8859-2", 1),
    LATIN5("ISO-8859-9", 1),
    LATIN7("ISO-8859-13", 1),
    MACCE("x-MacCentralEurope", 1),
    MACROMAN("x-MacRoman", 1),
    SJIS("Shift_JIS", 2),
    SWE7("ISO-8859-1", 1),
    TIS620("TIS-620", 1),
    UCS2("UTF-16BE", 2),
    UJIS("EUC-JP", 3),
    UTF16("UTF-16BE", 4),
    UTF16LE("UTF-16LE", 4),
    UTF32("UTF-32BE", 4),
    UTF8MB3("UTF-8", 3),
    UTF8MB4("UTF-8", 4);

    private static final Map<String, MysqlCharset> BY_NAME =
            Arrays.stream(values()).collect(Collectors.toUnmodifiableMap(MysqlCharset::name, charset -> charset));

    private final Charset javaCharset;
    private final int maxBytesPerCharacter;
    private final String mysqlName = name().toLowerCase(Locale.ROOT);

    MysqlCharset(String javaName, int maxBytesPerCharacter) {
        this.javaCharset = Charset.forName(javaName);
        this.maxBytesPerCharacter = maxBytesPerCharacter;
    }

    public static Optional<MysqlCharset> named(String name) {
        String upperCase = Keywords.upperCase(name);
        return Optional.ofNullable(upperCase.equals("UTF8") ? UTF8MB3 : BY_NAME.get(upperCase));
    }

    public String mysqlName() {
        return mysqlName;
    }

    public int maxBytesPerCharacter() {
        return maxBytesPerCharacter;
    }

    public String decode(byte[] bytes) {
        return new String(bytes, javaCharset);
    }

    public String decode(byte[] bytes, int from, int to) {
        return new String(bytes, from, to - from, javaCharset);
    }

    /** Whether {@link #encode} loses nothing. U+FFFD is ignored, as {@link #decode} has already lost that byte. */
    public boolean canSpell(String text) {
        return javaCharset.equals(UTF_8) || javaCharset.newEncoder().canEncode(text.replace('\uFFFD', '?'));
    }

    public byte[] encode(String text) {
        return text.getBytes(javaCharset);
    }

    /** 2 for a two-byte character whose second byte could be mistaken for ASCII, such as a backslash; otherwise 1. */
    int step(byte[] bytes, int at, int limit) {
        if (bytes[at] >= 0 || at + 1 >= limit) {
            return 1;
        }
        int lead = bytes[at] & 0xff;
        int trail = bytes[at + 1] & 0xff;
        boolean low = within(trail, 0x40, 0x7e);
        boolean pair = switch (this) {
            case GBK, GB18030 -> within(lead, 0x81, 0xfe) && (low || within(trail, 0x80, 0xfe));
            case BIG5 -> within(lead, 0xa1, 0xf9) && (low || within(trail, 0xa1, 0xfe));
            case SJIS, CP932 ->
                (within(lead, 0x81, 0x9f) || within(lead, 0xe0, 0xfc)) && (low || within(trail, 0x80, 0xfc));
            case EUCKR ->
                within(lead, 0x81, 0xfe)
                        && (within(trail, 'A', 'Z') || within(trail, 'a', 'z') || within(trail, 0x81, 0xfe));
            default -> false;
        };
        return pair ? 2 : 1;
    }

    /** Some single-byte character sets count their no-break space as white space. */
    boolean isSpace(int character) {
        if (character < 0x80) {
            return character == ' ' || within(character, '\t', '\r');
        }
        return switch (this) {
            case ARMSCII8, CP1250, DEC8, GEOSTD8, GREEK, HEBREW, LATIN1, LATIN2, LATIN5, LATIN7 -> character == 0xa0;
            case CP852, CP866, KEYBCS2 -> character == 0xff;
            default -> false;
        };
    }

    /** Whether MySQL counts this as a control character, which after {@code --} starts a comment as a space does. */
    boolean isControl(int character) {
        String above = switch (this) {
            case CP1251, CP1257, CP852, CP866, KEYBCS2, LATIN2, MACCE -> "";
            case CP1250 -> "7f 80 81 83 88 90 98";
            case CP850 -> "7f ff";
            case HEBREW -> "7f fd fe";
            case HP8 -> "7f b1 b2 f2 f3 f4 f5 ff";
            case LATIN7 -> "7f 81 83 88 8a 8c 90 98 9a 9c 9f a1 a5";
            case MACROMAN -> "80 cb e5";
            default -> "7f";
        };
        return character < ' '
                || (this == HP8 && within(character, 0x80, 0xa0))
                || (character >= 0x7f && above.contains(Integer.toHexString(character)));
    }

    private static boolean within(int value, int low, int high) {
        return value >= low && value <= high;
    }
}
