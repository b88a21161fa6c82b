package io.shardgate.vschema.yaml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class YamlNodeTest {
    private static YamlNode parse(String text) {
        return YamlNode.parse(text, Path.of("f.yaml"));
    }

    @Test
    void keepsScalarsAsWritten() {
        assertThat(parse("{-80: a, -08: b, 0: c, 1e3: d}").map().entries())
                .extracting(YamlMap.Entry::name)
                .containsExactly("-80", "-08", "0", "1e3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"POOL_SIZE: 7\r\n", "{\n\t\"poolSize\":\t\"7\"\n}", "---\npool_size: 07 # seven"})
    void readsFilesAsEditorsSaveThem(String text) {
        assertThat(parse(text).fields("pool_size").integer("pool_size", 1, 9, 1))
                .isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsFilesWithAByteOrderMark(Charset charset, @TempDir Path directory) throws IOException {
        Path file = Files.write(directory.resolve("f.json"), "\uFEFF{\r\n\t\"name\": \"größe\"\r\n}".getBytes(charset));

        assertThat(YamlNode.read(file).map().text("name", "")).isEqualTo("größe");
    }

    @ParameterizedTest
    @CsvSource({"ISO-8859-1, größe, is not UTF-8 text", "UTF-16LE, size, f.yaml:1: YAML allows no character U+0000"})
    void refusesToGuessAnEncoding(Charset charset, String name, String message, @TempDir Path directory)
            throws IOException {
        Path file = Files.write(directory.resolve("f.yaml"), ("name: " + name).getBytes(charset));

        assertThatThrownBy(() -> YamlNode.read(file)).hasMessageContaining(message);
    }

    @Test
    void choicesMayBeInAnyCase() {
        assertThat(parse("SECONDS").choice(TimeUnit.class)).isEqualTo(TimeUnit.SECONDS);
    }

    @Test
    void nestingIsLimited() {
        assertThatThrownBy(() -> parse("[".repeat(100_000)))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("max 50");
    }

    @Test
    void readsJsonEscapes() {
        assertThat(parse("{\"a\": \"x\\/y\\\\/z\"}").map().text("a", "")).isEqualTo("x/y\\/z");
    }

    @Test
    void ownKeysOverrideMergedOnes() {
        YamlMap merged = parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}")
                .map()
                .required("c")
                .map();
        assertThat(Stream.of("x", "y", "z").map(key -> merged.text(key, ""))).containsExactly("3", "1", "2");
    }

    @Test
    void mappingMayMergeItself() {
        assertThat(parse("&a {x: 1, <<: *a}").map().entries()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
      size: 1;sise: 2       | f.yaml:2: unknown key 'sise' in the file. Did you mean 'size'?
      size: 1;size: 2       | f.yaml:2: the key 'size' appears twice
      ;size: [1]            | f.yaml:2: 'size' must be a single value, not a list
      size: 10              | f.yaml:1: 'size' is '10'. Write a whole number from 1 to 9.
      size:                 | f.yaml:1: the file has no 'size'
      size: 1;  more: 2     | f.yaml:2: invalid YAML
            a:\u00A01;size: 1     | f.yaml:1: invalid YAML: a no-break space
            size\u200B: 1         | f.yaml:1: unknown key 'size<U+200B>'
            // note;size: 1       | f.yaml:1: invalid YAML: a comment in the style of JavaScript
            ```yaml;size: 1;```   | f.yaml:1: invalid YAML: a Markdown code fence
            size: 1;---;size: 2   | f.yaml:2: a second YAML document
            size: !1 2            | f.yaml:1: 'size' starts with '!'
            size: *1              | f.yaml:1: a value starts with '*'
      ;                     | f.yaml:1: the file is empty
      """)
    void reportsMistakesWithTheirLine(String lines, String message) {
        assertThatThrownBy(() -> parse(lines.replace(';', '\n'))
                        .fields("size")
                        .required("size")
                        .integer(1, 9))
                .isInstanceOf(ConfigException.class)
                .hasMessageStartingWith(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"secret: x", "*secret", "!secret"})
    void syntaxErrorDoesNotQuoteTheLine(String password) {
        assertThatThrownBy(() -> parse("password: " + password).map().text("password", ""))
                .hasMessageNotContaining("secret");
    }

    @Test
    void missingFileIsReportedWhereItIsNamed(@TempDir Path directory) {
        YamlNode path = YamlNode.parse("\nvschema: gone.json", directory.resolve("f.yaml"))
                .map()
                .required("vschema");
        assertThatThrownBy(path::readFile)
                .hasMessageContaining("f.yaml:2: there is no file " + directory.resolve("gone.json"));
    }
}
