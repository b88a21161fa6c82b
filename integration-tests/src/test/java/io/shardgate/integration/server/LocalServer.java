package io.shardgate.integration.server;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.LocalServers;
import io.shardgate.integration.rig.Program;
import io.shardgate.proxy.app.demo.LocalMysql;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** A mysqld process on this machine. */
final class LocalServer implements MysqlServer {
    private final LocalMysql process;
    private final Endpoint endpoint;

    LocalServer(List<String> flags) {
        process = LocalServers.start(flags);
        endpoint = LocalServers.createAccount(process.port());
    }

    @Override
    public Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public Endpoint endpointForPeers() {
        return endpoint;
    }

    @Override
    public void kill() {
        process.kill();
    }

    @Override
    public void restart() {
        try {
            process.restart();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void freeze() {
        Program.signal(process.pid(), "STOP");
    }

    @Override
    public void thaw() {
        Program.signal(process.pid(), "CONT");
    }

    @Override
    public void close() {
        process.close();
    }
}
