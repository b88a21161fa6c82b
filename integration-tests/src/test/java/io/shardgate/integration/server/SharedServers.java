package io.shardgate.integration.server;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The servers that all test classes of a run share: a plain MySQL to compare with, and two that hold shards. A test
 * that kills a server or changes its global settings starts its own.
 */
public record SharedServers(MysqlServer reference, List<MysqlServer> shardServers) implements AutoCloseable {
    /** Starts the servers at first use. JUnit closes them after the last test. */
    public static SharedServers of(ExtensionContext context) {
        return context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent(SharedServers.class, type -> start(), SharedServers.class);
    }

    private static SharedServers start() {
        // The first start may have to install MySQL, so it runs alone.
        MysqlServer reference = Servers.start();
        List<CompletableFuture<MysqlServer>> starting = Stream.generate(
                        () -> CompletableFuture.supplyAsync(Servers::start, Thread::startVirtualThread))
                .limit(2)
                .toList();
        return new SharedServers(
                reference, starting.stream().map(CompletableFuture::join).toList());
    }

    @Override
    public void close() {
        reference.close();
        shardServers.forEach(MysqlServer::close);
    }
}
