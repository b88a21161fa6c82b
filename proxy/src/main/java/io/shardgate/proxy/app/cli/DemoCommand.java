package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.app.demo.Demo;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(name = "demo", description = "Serves a sample shop from throwaway MySQL servers until Ctrl-C or SIGTERM.")
final class DemoCommand implements Callable<Integer> {
    @Option(names = "--port", paramLabel = "PORT", description = "The proxy's port on 127.0.0.1 (${DEFAULT-VALUE}).")
    private int port = 15_306;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Demo.run(Path.of(System.getProperty("shardgate.home", "."), "config"), port);
        return ExitCode.OK;
    }
}
