package io.shardgate.integration.soak;

import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.integration.rig.Program;
import io.shardgate.proxy.app.demo.LocalMysql;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Ways to take a process or a link away for a time. Each returns when it is back. */
final class Outages {
    private Outages() {}

    static void freeze(long pid, Duration time) {
        Program.signal(pid, "STOP");
        pause(time);
        Program.signal(pid, "CONT");
    }

    static void crash(LocalMysql server, Duration time) {
        server.kill();
        pause(time);
        try {
            server.restart();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void partition(List<FlakyLink> links, Duration time) {
        links.forEach(FlakyLink::partition);
        pause(time);
        links.forEach(FlakyLink::heal);
    }

    /** Unlike a single park, this never returns early. */
    static void pause(Duration time) {
        long end = System.nanoTime() + time.toNanos();
        while (end - System.nanoTime() > 0) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }
}
