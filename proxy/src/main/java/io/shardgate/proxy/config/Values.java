package io.shardgate.proxy.config;

import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the configuration's kinds of scalar, after replacing each {@code ${NAME}} from the environment. */
final class Values {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\$\\{|\\$\\{(?:([A-Za-z_]\\w*)})?");
    private static final Pattern QUANTITY = Pattern.compile("([0-9]{1,12}(?:\\.[0-9]{1,3})?) ?([a-z]*)");
    private static final Map<String, Long> MILLISECONDS =
            Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
    private static final Map<String, Long> BYTES =
            Map.of("", 1L, "b", 1L, "kb", 1L << 10, "mb", 1L << 20, "gb", 1L << 30);
    /** HikariCP takes no shorter timeout. */
    private static final Duration SHORTEST = Duration.ofMillis(250);
    /** Sockets take their timeouts as an int of milliseconds. */
    private static final Duration LONGEST = Duration.ofDays(24);

    private final Path file;
    private final Map<String, String> environment;

    Values(Path file, Map<String, String> environment) {
        this.file = file;
        this.environment = environment;
    }

    String text(YamlNode node) {
        return VARIABLE.matcher(node.text()).replaceAll(match -> {
            if (match.group().startsWith("$$")) {
                return Matcher.quoteReplacement("${");
            }
            String name = match.group(1);
            if (name == null) {
                throw node.error(
                        "'${' is not followed by a variable's name and '}'", "Write ${NAME}, or $${ for a plain ${.");
            }
            String value = environment.get(name);
            if (value == null) {
                throw node.error("the environment variable " + name + " is not set", "Export it before starting.");
            }
            return Matcher.quoteReplacement(value);
        });
    }

    <T> T parse(YamlNode node, Function<String, T> parser, String fix) {
        return node.as(unexpanded -> parser.apply(text(node)), fix);
    }

    Address address(YamlNode node, int defaultPort) {
        return parse(
                node,
                text -> Address.parse(text, defaultPort),
                "Write host:port, like 127.0.0.1:" + defaultPort + " or \"[::1]:" + defaultPort + "\".");
    }

    Path readableFile(YamlNode node) {
        Path path = parse(node, file::resolveSibling, "Write a path.").toAbsolutePath();
        if (!Files.isRegularFile(path) || !Files.isReadable(path)) {
            throw node.error("cannot read the file " + path, "Check the path, which is relative to this file.");
        }
        return path;
    }

    /** A PEM file that holds at least one certificate. */
    Path certificates(YamlNode node) {
        Path path = readableFile(node);
        String fix = "Name a PEM file with a BEGIN CERTIFICATE block.";
        try (InputStream input = Files.newInputStream(path)) {
            if (CertificateFactory.getInstance("X.509")
                    .generateCertificates(input)
                    .isEmpty()) {
                throw node.error(path + " holds no certificate", fix);
            }
            return path;
        } catch (IOException | CertificateException e) {
            throw node.error("cannot read a certificate from " + path + " (" + e.getMessage() + ")", fix);
        }
    }

    Duration duration(YamlMap map, String key, Duration fallback) {
        return map.optional(key).map(node -> duration(node, key, SHORTEST)).orElse(fallback);
    }

    Duration duration(YamlNode node, String key, Duration shortest) {
        return parse(
                node,
                text -> Duration.ofMillis(quantity(key, text, MILLISECONDS, shortest.toMillis(), LONGEST.toMillis())),
                "Write a duration from " + shortest.toMillis() + "ms to 24d with its unit: ms, s, m, h or d.");
    }

    long size(YamlMap map, String key, int maximumGigabytes, long fallback) {
        return map.optional(key)
                .map(node -> parse(
                        node,
                        text -> quantity(key, text, BYTES, 1L << 10, (long) maximumGigabytes << 30),
                        "Write a size from 1KB to " + maximumGigabytes + "GB, like 64MB."))
                .orElse(fallback);
    }

    private static long quantity(String key, String text, Map<String, Long> units, long minimum, long maximum) {
        Matcher parts = QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
        Long unit = parts.matches() ? units.get(parts.group(2)) : null;
        if (unit != null) {
            long amount = Math.round(Double.parseDouble(parts.group(1)) * (double) unit);
            if (amount >= minimum && amount <= maximum) {
                return amount;
            }
        }
        throw new IllegalArgumentException("'" + key + "' cannot be '" + text + "'");
    }
}
