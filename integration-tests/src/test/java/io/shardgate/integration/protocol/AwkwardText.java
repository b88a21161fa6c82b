package io.shardgate.integration.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.routing.sql.lexer.MysqlCharset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes up text that would end a literal, or start more SQL, if it were read in the wrong way. A char is a byte. */
final class AwkwardText {
    private static final List<String> SYNTAX = List.of(
            "'",
            "''",
            "\\",
            "\\'",
            "\"",
            "`",
            "?",
            "%",
            "\0",
            "\n",
            "\032",
            "/*",
            "*/",
            "-- ",
            "#",
            ";",
            "' OR '1'='1",
            "'), (99, '",
            "\\' OR 1 -- ");

    /** Each starts a longer character in some character sets. */
    private static final String LEAD_BYTES = "\u0081\u008e\u0095\u00a5\u00bf\u00c3\u00e0\u00f0";

    private final Random random;
    private final boolean escapes;
    private final List<String> characters;

    /** @param defined whether MySQL has a character for these bytes, on which Java's tables may differ */
    AwkwardText(Random random, MysqlCharset charset, boolean escapes, Predicate<String> defined) {
        this.random = random;
        this.escapes = escapes;
        List<String> all = IntStream.concat(IntStream.range(0xC0, 0xE60), IntStream.range(0x4E00, 0x7000))
                .mapToObj(code -> new String(charset.encode(Character.toString(code)), ISO_8859_1))
                .filter(bytes -> bytes.charAt(0) > Byte.MAX_VALUE)
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(all, random);
        List<String> chosen = Stream.of("\\", "`", "")
                .flatMap(ending ->
                        all.stream().filter(bytes -> bytes.endsWith(ending)).limit(2))
                .filter(defined)
                .toList();
        this.characters = chosen.isEmpty() ? List.of("a") : chosen;
    }

    /** A value in pieces, each of them either syntax or a whole character. */
    record Text(List<String> pieces, boolean escapes) {
        String bytes() {
            return String.join("", pieces);
        }

        String literal() {
            return "'" + escaped(piece -> (escapes ? piece.replace("\\", "\\\\") : piece).replace("'", "''")) + "'";
        }

        /** As a field of LOAD DATA, with {@code |} as its escape character. */
        String field() {
            return escaped(piece -> piece.replace("\n", "|n"));
        }

        private String escaped(UnaryOperator<String> escape) {
            return pieces.stream()
                    .map(piece -> SYNTAX.contains(piece) ? escape.apply(piece) : piece)
                    .collect(Collectors.joining());
        }
    }

    /** Well-formed in the character set. The number keeps values apart. */
    Text text(int number) {
        return made(number, this::character);
    }

    /** With characters that are cut short just before a quote. */
    Text bytes(int number) {
        return made(number, () -> random.nextBoolean() ? character() : leadByte() + " ");
    }

    /** Quoted without any escaping, as by a careless or hostile client. */
    String brokenLiteral() {
        return "'"
                + made(0, () -> random.nextBoolean() ? character() : leadByte()).bytes() + "'";
    }

    String character() {
        return characters.get(random.nextInt(characters.size()));
    }

    private String leadByte() {
        return Character.toString(LEAD_BYTES.charAt(random.nextInt(LEAD_BYTES.length())));
    }

    private Text made(int number, Supplier<String> character) {
        List<String> pieces = new ArrayList<>(List.of(number + ":"));
        for (int count = random.nextInt(1, 4); count > 0; count--) {
            pieces.add(character.get());
            pieces.add(SYNTAX.get(random.nextInt(SYNTAX.size())));
        }
        pieces.add(character.get());
        return new Text(pieces, escapes);
    }
}
