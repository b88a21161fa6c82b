package io.shardgate.proxy.handler;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Rights;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.mysql.server.ClientSession;
import io.shardgate.proxy.statement.locks.TableGate;
import io.shardgate.proxy.statement.set.KnownSettings;
import io.shardgate.routing.error.ErrorCode;
import java.util.function.Supplier;

/** Opens the sessions of one proxy, and holds what only they share. */
public final class Sessions implements ClientSession.Factory {
    private final Supplier<Services> services;
    private final TableGate gate;
    private final KnownSettings knownSettings = new KnownSettings();

    /** @param services supplies the services of the latest configuration */
    public Sessions(Supplier<Services> services, TableGate gate) {
        this.gate = gate;
        this.services = services;
    }

    @Override
    public Session open(ClientInfo client) {
        return new Session(services, config -> rights(config, client), gate, knownSettings, client);
    }

    private static Rights rights(Config config, ClientInfo client) {
        Rights rights = config.rights().get(client.user());
        if (rights == null) {
            client.connection().closeAfterCommand();
            throw ErrorCode.USER_REMOVED.error(client.user());
        }
        return rights;
    }
}
