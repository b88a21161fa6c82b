package io.shardgate.integration.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Small files that are deleted when the JVM exits. */
public final class TemporaryFiles {
    private TemporaryFiles() {}

    public static Path write(String suffix, String text) {
        try {
            Path file = Files.createTempFile("shardgate-", suffix);
            file.toFile().deleteOnExit();
            return Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
