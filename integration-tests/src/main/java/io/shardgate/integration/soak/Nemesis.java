package io.shardgate.integration.soak;

import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.proxy.app.demo.LocalMysql;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Causes faults one after another, in rounds that have every kind once. The seed picks order, victims and lengths. */
final class Nemesis {
    /** Twice a lease, so that some victims are fenced and some are not. */
    private static final int LONGEST_MILLIS = 6000;

    private final List<Fault> kinds;
    private final Random random;
    private final Tally tally;
    private final Deque<Fault> round = new ArrayDeque<>();
    private final AtomicInteger caused = new AtomicInteger();

    private record Fault(String name, Consumer<Random> cause) {}

    private Nemesis(long seed, Tally tally, Fault... kinds) {
        this.kinds = List.of(kinds);
        this.random = new Random(seed);
        this.tally = tally;
    }

    static Nemesis ofProxies(Stage stage, long seed, Tally tally) {
        List<Proxy> proxies = stage.proxies();
        return new Nemesis(
                seed,
                tally,
                new Fault("proxy killed", random -> {
                    Proxy victim = pick(proxies, random);
                    victim.process().kill();
                    Outages.pause(length(random).dividedBy(3));
                    victim.start();
                }),
                new Fault(
                        "proxy frozen",
                        random -> Outages.freeze(
                                pick(proxies, random).process().handle().pid(), length(random))),
                new Fault(
                        "proxy cut off",
                        random -> Outages.partition(pick(proxies, random).links(), length(random))),
                new Fault(
                        "proxy cut off from one server",
                        random -> Outages.partition(
                                List.of(pick(pick(proxies, random).links(), random)), length(random))),
                new Fault(
                        "proxy's connections reset",
                        random -> pick(proxies, random).links().forEach(FlakyLink::reset)),
                new Fault("proxy left alone", random -> leaveAlone(proxies, random)));
    }

    static Nemesis ofServers(Stage stage, long seed, Tally tally) {
        List<LocalMysql> servers = stage.servers();
        return new Nemesis(
                seed,
                tally,
                new Fault(
                        "server killed",
                        random -> Outages.crash(
                                pick(servers, random), length(random).dividedBy(3))),
                new Fault(
                        "server frozen",
                        random -> Outages.freeze(pick(servers, random).pid(), length(random))),
                new Fault("server cut off", random -> {
                    int server = random.nextInt(servers.size());
                    Outages.partition(
                            stage.proxies().stream()
                                    .map(proxy -> proxy.links().get(server))
                                    .toList(),
                            length(random));
                }));
    }

    void strike() {
        if (round.isEmpty()) {
            round.addAll(shuffled(kinds, random));
        }
        Fault fault = round.pop();
        System.err.printf("%tT.%<tL %s%n", System.currentTimeMillis(), fault.name());
        fault.cause().accept(random);
        tally.count("fault: " + fault.name());
        caused.incrementAndGet();
    }

    boolean hasCausedEveryKind() {
        return caused.get() >= kinds.size();
    }

    /** A lone proxy skips tallies. Another may then join while the lone one is cut off amid such commits. */
    private static void leaveAlone(List<Proxy> proxies, Random random) {
        List<Proxy> order = shuffled(proxies, random);
        List<Proxy> leaving = order.subList(1, order.size());
        for (Proxy proxy : leaving) {
            if (random.nextBoolean()) {
                proxy.stop();
            } else {
                proxy.process().kill();
            }
        }
        Outages.pause(length(random));
        List<FlakyLink> cut = random.nextBoolean() ? order.getFirst().links() : List.of();
        cut.forEach(FlakyLink::partition);
        leaving.getFirst().start();
        cut.forEach(FlakyLink::heal);
        leaving.stream().skip(1).forEach(Proxy::start);
    }

    private static Duration length(Random random) {
        return Duration.ofMillis(random.nextInt(LONGEST_MILLIS));
    }

    private static <T> T pick(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static <T> List<T> shuffled(List<T> items, Random random) {
        List<T> shuffled = new ArrayList<>(items);
        Collections.shuffle(shuffled, random);
        return shuffled;
    }
}
