package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.app.logging.Logging;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.yaml.ConfigException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(name = "serve", description = "Runs the proxy until Ctrl-C or SIGTERM. SIGHUP reloads the configuration.")
final class ServeCommand implements Callable<Integer> {
    @Mixin
    private ConfigOption configOption = new ConfigOption();

    @Override
    public Integer call() throws InterruptedException, ReflectiveOperationException {
        Logger log = LoggerFactory.getLogger(Proxy.class);
        Config config = configOption.load();
        // The handler is installed first, as an unhandled SIGHUP during the start would end the JVM.
        CompletableFuture<Proxy> started = new CompletableFuture<>();
        if (!Hangup.handle(() -> reload(started.join(), log))) {
            log.warn("SIGHUP is ignored, as under nohup, so it can't reload. Start the proxy with setsid instead");
        }
        Proxy proxy = Proxy.start(config);
        started.complete(proxy);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            proxy.drain();
            proxy.close();
            log.info("Stopped");
        }));
        log.info("Serving {} on {}", proxy.keyspaces(), Address.of(proxy.address()));
        // Blocks until a signal ends the JVM, which runs the shutdown hook.
        Thread.currentThread().join();
        return ExitCode.OK;
    }

    /** Synchronized, so that an earlier reading of the file can't replace a later one. */
    private synchronized void reload(Proxy proxy, Logger log) {
        try {
            Config config = configOption.read();
            List<String> needingRestart = proxy.reload(config);
            Logging.apply(config.log());
            needingRestart.forEach(key -> log.warn("A change of '{}' takes a restart", key));
            log.info("Reloaded; serving {}", proxy.keyspaces());
        } catch (ConfigException | SqlError | UncheckedIOException e) {
            log.error("Reload refused, so the old configuration stays: {}", e.getMessage());
        }
    }
}
