package io.shardgate.proxy.cli;

import io.shardgate.proxy.Proxy;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(name = "serve", description = "Runs the proxy until Ctrl-C or SIGTERM.")
final class ServeCommand implements Callable<Integer> {
    @Mixin
    private ConfigOption configOption = new ConfigOption();

    @Override
    public Integer call() throws InterruptedException {
        Logger log = LoggerFactory.getLogger(Proxy.class);
        Config config = configOption.load();
        config.notices().forEach(notice -> log.warn("{}", notice));
        Proxy proxy = Proxy.start(config);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            proxy.close();
            log.info("Stopped");
        }));
        log.info("Serving {} on {}", config.topology().vschema().keyspaces().keySet(), Address.of(proxy.address()));
        // Waits for ever: a signal ends the JVM, by way of the hook.
        Thread.currentThread().join();
        return ExitCode.OK;
    }
}
