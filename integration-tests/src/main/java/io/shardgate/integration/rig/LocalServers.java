package io.shardgate.integration.rig;

import io.shardgate.proxy.app.demo.LocalMysql;
import io.shardgate.proxy.app.demo.MysqlInstallation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** The MySQL programs of this machine, installed at first use. */
public final class LocalServers {
    private LocalServers() {}

    public static synchronized MysqlInstallation installation() {
        try {
            return MysqlInstallation.findOrInstall()
                    .orElseThrow(() -> new IllegalStateException(
                            "No MySQL 8.4 here: set MYSQLD, or install micromamba, mamba or conda to have it fetched"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static LocalMysql start(List<String> flags) {
        try {
            return LocalMysql.start(installation(), flags);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Gives a new server an account that has a password, as a real backend's would, and every privilege. */
    public static Endpoint createAccount(int port) {
        Endpoint root = new Endpoint(LocalMysql.HOST, port, "root", "");
        root.execute(
                "",
                "CREATE USER IF NOT EXISTS shardgate IDENTIFIED BY 'backend-secret'",
                "GRANT ALL ON *.* TO shardgate WITH GRANT OPTION");
        return root.as("shardgate", "backend-secret");
    }
}
