package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.CodePointTable;
import io.shardgate.vschema.vindex.LooseKey;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Normalizes text so that strings that are equal under a MySQL collation have the same {@link LooseKey}.
 *
 * <p>A mapping table replaces each of a character's MySQL 8.4 primary weights with the usual character of that weight,
 * so the result depends on the weights alone. It omits characters whose key could never change. The tables decide where
 * rows are stored, so they are a stored format and must not change.
 */
final class Fold {
    /** For collations under which equal strings need no normalizing, such as the binary ones. */
    static final Fold NONE = new Fold("none", Map.of());

    private static final Map<String, Fold> LOADED = new ConcurrentHashMap<>();

    private final String name;
    private final Map<Integer, String> spellings;
    private final boolean mergesSupplementary;

    private Fold(String name, Map<Integer, String> spellings) {
        this.name = name;
        this.spellings = spellings;
        this.mergesSupplementary = name.equals("general") || name.equals("unicode");
    }

    /** Empty for a collation that has no mapping table. */
    static Optional<Fold> of(String collation) {
        if (collation.endsWith("_bin")) {
            return Optional.of(NONE);
        }
        String table = switch (collation.replaceFirst("^utf8(mb[34])?_", "")) {
            case "0900_ai_ci", "0900_as_ci", "0900_as_cs" -> "0900";
            case "general_ci" -> "general";
            case "unicode_ci" -> "unicode";
            case "unicode_520_ci" -> "unicode_520";
            case "latin1_swedish_ci" -> "swedish";
            // This collation equates only upper and lower case, as the loose key already does.
            case "ascii_general_ci" -> "none";
            default -> null;
        };
        return Optional.ofNullable(table)
                .map(found -> found.equals("none") ? NONE : LOADED.computeIfAbsent(found, Fold::load));
    }

    private static Fold load(String name) {
        Map<Integer, String> spellings = new HashMap<>();
        CodePointTable.read(
                Fold.class,
                "fold-" + name,
                (character, usual) -> spellings.put(character[0], new String(usual, 0, usual.length)));
        return new Fold(name, spellings);
    }

    String name() {
        return name;
    }

    /** The normalized text if normalizing changes its loose key, and otherwise the original text. */
    String apply(String text) {
        if (spellings.isEmpty() || isPrintableAscii(text)) {
            return text;
        }
        String folded = text.codePoints().mapToObj(this::spell).collect(Collectors.joining());
        return folded.equals(text) || Arrays.equals(LooseKey.of(folded), LooseKey.of(text)) ? text : folded;
    }

    private String spell(int character) {
        if (mergesSupplementary && Character.isSupplementaryCodePoint(character)) {
            return "\uFFFD";
        }
        return spellings.getOrDefault(character, Character.toString(character));
    }

    private static boolean isPrintableAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
                return false;
            }
        }
        return true;
    }
}
