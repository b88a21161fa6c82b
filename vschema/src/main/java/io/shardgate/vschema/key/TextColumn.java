package io.shardgate.vschema.key;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.vschema.vindex.Input;
import io.shardgate.vschema.vindex.Key;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** CHAR, VARCHAR and TEXT. The key is the stored text in UTF-8, without CHAR's padding. */
final class TextColumn implements StringColumn {
    private static final int MOST_BYTES_PER_CHARACTER = 4;

    private final ColumnType type;
    private final Input input;
    private final String charset;
    private final String collation;
    private final boolean padded;
    private final Fold fold;
    private final boolean keepsEqualValuesTogether;

    TextColumn(ColumnType type, Input input) {
        this.type = type;
        this.input = input;
        this.charset = requireNonNull(type.charset());
        this.collation = requireNonNull(type.collation());
        this.padded = type.dataType().equals("char");
        boolean needsKnownCollation = input == Input.LOOSE_TEXT || input == Input.CODE;
        Optional<Fold> known = needsKnownCollation ? Fold.of(collation) : Optional.empty();
        this.fold = input == Input.LOOSE_TEXT ? known.orElse(Fold.NONE) : Fold.NONE;
        // For an integer vindex, every stored value is digits, and no collation equates different digits.
        this.keepsEqualValuesTogether = input == Input.INTEGER
                || known.isPresent()
                || comparesBytes()
                || (padded && collation.endsWith("_bin"));
    }

    /** utf8mb4_0900_bin is the only text collation that is NO PAD and compares plain bytes. */
    private boolean comparesBytes() {
        return collation.equals("utf8mb4_0900_bin");
    }

    @Override
    public @Nullable Key compared(Value value) {
        String text = keepsEqualValuesTogether ? read(value) : null;
        if (text == null || !fits(text)) {
            return null;
        }
        // If folding changes the value, scatter: Vitess would have placed its rows under the unfolded key.
        String held = unpadded(text);
        return fold.apply(held).equals(held) ? utf8(held) : null;
    }

    @Override
    public @Nullable Key inserted(Value value) {
        String text = read(Numbers.asText(value));
        if (text == null) {
            return null;
        }
        if (fits(text)) {
            return keyOf(text);
        }
        return limitsCharacters() ? keyOf(text.substring(0, text.offsetByCodePoints(0, (int) type.length()))) : null;
    }

    @Override
    public @Nullable Key stored(Value.Text value) {
        return storedKey(value, charset, input, this::keyOf);
    }

    /** The key of stored text. In an unknown character set, each byte is treated as one character. */
    static @Nullable Key storedKey(Value.Text value, String charset, Input input, Function<String, Key> keyOf) {
        String text = Charsets.decode(value, charset);
        if (text != null) {
            return Charsets.holds(charset, text) ? keyOf.apply(text) : null;
        }
        if (Charsets.known(charset)
                || !(value.charset().equals(charset) || value.charset().equals("binary"))) {
            return null;
        }
        Key letters = keyOf.apply(new String(value.bytes(), ISO_8859_1));
        return input == Input.LOOSE_TEXT
                ? letters
                : new Key.Bytes(new String(letters.bytes(), UTF_8).getBytes(ISO_8859_1));
    }

    @Override
    public Key implicitDefault() {
        return utf8("");
    }

    @Override
    public boolean ordered() {
        return input == Input.BYTES && comparesBytes() && !padded;
    }

    @Override
    public @Nullable Key bound(Value value, RoundingMode direction) {
        String text = read(value);
        return text == null ? null : utf8(text);
    }

    @Override
    public byte @Nullable [] prefixOf(Value pattern) {
        String text = read(pattern);
        return text == null
                ? null
                : unpadded(new String(StringColumn.beforeWildcards(text.getBytes(UTF_8)), UTF_8))
                        .getBytes(UTF_8);
    }

    @Override
    public String family() {
        return switch (input) {
            case INTEGER -> "digits";
            case LOOSE_TEXT -> "text " + fold.name() + (Charsets.known(charset) ? "" : charset);
            default -> collation + (padded ? " padded" : "");
        };
    }

    @Override
    public Optional<String> problem() {
        if (keepsEqualValuesTogether) {
            return Optional.empty();
        }
        if (input == Input.BYTES) {
            return Optional.of("it hashes bytes, but " + collation + " finds different bytes equal. Use "
                    + (Fold.of(collation).isPresent() ? "unicode_loose_xxhash, or " : "")
                    + "the collation utf8mb4_0900_bin, or a VARBINARY column");
        }
        return Optional.of("it does not know which strings " + collation
                + " finds equal. Use the collation utf8mb4_0900_ai_ci or utf8mb4_bin");
    }

    private @Nullable String read(Value value) {
        String text = Charsets.decode(value, charset);
        return text != null && Charsets.holds(charset, text) ? text : null;
    }

    private boolean limitsCharacters() {
        return padded || type.dataType().equals("varchar");
    }

    private boolean fits(String text) {
        return (long) text.codePointCount(0, text.length()) * (limitsCharacters() ? 1 : MOST_BYTES_PER_CHARACTER)
                <= type.length();
    }

    private String unpadded(String text) {
        int end = text.length();
        while (padded && end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return text.substring(0, end);
    }

    private Key keyOf(String held) {
        return utf8(fold.apply(unpadded(held)));
    }

    static Key utf8(String text) {
        return new Key.Bytes(text.getBytes(UTF_8));
    }
}
