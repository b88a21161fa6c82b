package io.shardgate.integration.protocol;

import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.TemporaryFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Base64;
import java.util.List;

/** A new self-signed certificate for 127.0.0.1: as PEM files for a server, and as a store for Connector/J to trust. */
record Certificate(Path certificate, Path key, Path store) {
    private static final String STORE_PASSWORD = "changeit";

    static Certificate create(Path directory) throws IOException, GeneralSecurityException {
        Path store = Files.createTempDirectory(directory, "certificate").resolve("store.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        Program.run(
                        List.of(
                                keytool,
                                "-genkeypair",
                                "-alias",
                                "server",
                                "-keyalg",
                                "RSA",
                                "-dname",
                                "CN=127.0.0.1",
                                "-ext",
                                "SAN=ip:127.0.0.1",
                                "-keystore",
                                store.toString(),
                                "-storepass",
                                STORE_PASSWORD),
                        Duration.ofMinutes(1))
                .successText();
        char[] password = STORE_PASSWORD.toCharArray();
        KeyStore keys = KeyStore.getInstance(store.toFile(), password);
        return new Certificate(
                pem("CERTIFICATE", keys.getCertificate("server").getEncoded()),
                pem("PRIVATE KEY", keys.getKey("server", password).getEncoded()),
                store);
    }

    static Path pem(String label, byte[] content) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
        return TemporaryFiles.write(".pem", "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(label, body, label));
    }

    String[] verifyingOptions() {
        return new String[] {
            "sslMode=VERIFY_IDENTITY",
            "trustCertificateKeyStoreUrl=" + store.toUri(),
            "trustCertificateKeyStorePassword=" + STORE_PASSWORD
        };
    }
}
