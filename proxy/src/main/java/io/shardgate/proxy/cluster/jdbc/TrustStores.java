package io.shardgate.proxy.cluster.jdbc;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;

/** Connector/J reads certificate authorities only from a key store file, so PEM files are copied into such files. */
final class TrustStores {
    /** The key store format requires a password, although the certificates are public. */
    private static final String PASSWORD = "public";

    private static final String TYPE = "JKS";

    private final Map<Path, Store> stores = new HashMap<>();

    private record Store(long pemModified, Path file) {}

    /** Whether a PEM file has changed since it was copied. */
    synchronized boolean isOutdated() {
        return stores.entrySet().stream()
                .anyMatch(entry -> entry.getKey().toFile().lastModified()
                        != entry.getValue().pemModified());
    }

    synchronized void trust(Path pem, Properties driver) throws SQLException {
        try {
            Store store = stores.get(pem);
            if (store == null) {
                store = new Store(pem.toFile().lastModified(), convert(pem));
                stores.put(pem, store);
            }
            driver.setProperty(
                    "trustCertificateKeyStoreUrl", store.file().toUri().toString());
            driver.setProperty("trustCertificateKeyStoreType", TYPE);
            driver.setProperty("trustCertificateKeyStorePassword", PASSWORD);
        } catch (IOException | GeneralSecurityException e) {
            throw new SQLException("Cannot use the certificates in " + pem + ": " + e.getMessage());
        }
    }

    private static Path convert(Path pem) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(TYPE);
        store.load(null, null);
        try (InputStream input = Files.newInputStream(pem)) {
            for (Certificate authority : CertificateFactory.getInstance("X.509").generateCertificates(input)) {
                store.setCertificateEntry("authority-" + store.size(), authority);
            }
        }
        Path file = Files.createTempFile("shardgate-trust-", ".jks");
        file.toFile().deleteOnExit();
        try (OutputStream output = Files.newOutputStream(file)) {
            store.store(output, PASSWORD.toCharArray());
        }
        return file;
    }
}
