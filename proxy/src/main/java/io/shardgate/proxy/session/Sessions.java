package io.shardgate.proxy.session;

import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.frontend.ClientInfo;
import io.shardgate.proxy.frontend.ClientSession;
import io.shardgate.proxy.locks.TableGate;
import io.shardgate.proxy.variables.KnownSettings;

/** Opens the sessions of one proxy, and holds what only they share. */
public final class Sessions implements ClientSession.Factory {
    private final Services services;
    private final TableGate gate = new TableGate();
    private final KnownSettings knownSettings = new KnownSettings();

    public Sessions(Services services) {
        this.services = services;
    }

    @Override
    public Session open(ClientInfo client) {
        return new Session(services, gate, knownSettings, client);
    }
}
