package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The shell commands of a page under docs/, so that tests run what readers do. */
record Page(String text) {
    private static final Pattern BLOCK = Pattern.compile("(?s)```sh\n(.*?)```");

    static Page named(String name) throws IOException {
        return new Page(Files.readString(checkout().resolve("docs").resolve(name)));
    }

    static Path checkout() {
        return Path.of(Launcher.command().getFirst())
                .toAbsolutePath()
                .getParent()
                .normalize();
    }

    /** Those of the section whose heading starts so. */
    String commands(String heading) {
        String section = Arrays.stream(text.split("\n## "))
                .filter(part -> part.startsWith(heading))
                .findFirst()
                .orElseThrow();
        String commands =
                BLOCK.matcher(section).results().map(block -> block.group(1)).collect(Collectors.joining());
        assertThat(commands).isNotBlank();
        return commands;
    }
}
