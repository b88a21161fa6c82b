package io.shardgate.proxy.cluster.membership;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.NOTICES;

import io.shardgate.proxy.cluster.home.Home;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Tells every proxy that something it has cached has changed. Each subject has a row on the home, whose token changes
 * with each notice, so a proxy that takes up a version rereads only what has changed. One lasts for the process.
 */
public final class Notices implements Membership.Listener {
    private final Home home;
    private final Membership membership;
    private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();
    private final Map<Notice, Long> seen = new ConcurrentHashMap<>();

    /** A proxy that believes it is alone writes no notices, so a proxy that was no member may have missed any. */
    private volatile boolean missedSome;

    public enum Topic {
        /** The subject is a keyspace. */
        SCHEMA,
        /** The subject is a keyspace. */
        LOOKUPS,
        /** The subject is a table. */
        IDS
    }

    /** Must not throw, nor send a notice itself. */
    public interface Subscriber {
        void changed(Topic topic, Predicate<String> subjects);
    }

    private record Notice(Topic topic, String subject) {}

    Notices(Home home, Membership membership) {
        this.home = home;
        this.membership = membership;
        membership.listen(this);
    }

    /** Subscribe before the first read of what is cached. */
    public void subscribe(Subscriber subscriber) {
        subscribers.add(subscriber);
    }

    public void unsubscribe(Subscriber subscriber) {
        subscribers.remove(subscriber);
    }

    /** Before a change that can't be undone: throws if there are other proxies and the home can't record a notice. */
    public void prepare(Topic topic, String subject) {
        if (!membership.isAlone()) {
            // The token stays as it is.
            write(new Notice(topic, subject), "token");
        }
    }

    /**
     * After a change: returns when the subscribers of every proxy have run, or the proxy is fenced on the shards that
     * {@code wait} names. A lone proxy sends no query.
     */
    public void send(Topic topic, String subject, Wait wait) {
        if (membership.isAlone()) {
            tell(topic, subject::equals);
            return;
        }
        Notice notice = new Notice(topic, subject);
        long token = ThreadLocalRandom.current().nextLong();
        try {
            // In autocommit, so that a proxy that freezes here holds no lock.
            write(notice, Long.toString(token));
        } finally {
            // After the write, as that may have replaced the token of another proxy's notice.
            tell(topic, subject::equals);
        }
        // Only now may a take-up skip this row, and acknowledge the notice that this one replaced.
        seen.put(notice, token);
        membership.publishAndWait(wait);
    }

    @Override
    public void left() {
        missedSome = true;
    }

    @Override
    public void takeUp() {
        // Outside a cluster there is no home to read.
        Map<Notice, Long> tokens = home.cluster() == 0 ? Map.of() : read();
        for (Topic topic : Topic.values()) {
            Set<String> subjects = tokens.keySet().stream()
                    .filter(notice -> notice.topic() == topic && !Objects.equals(tokens.get(notice), seen.get(notice)))
                    .map(Notice::subject)
                    .collect(Collectors.toSet());
            if (missedSome || !subjects.isEmpty()) {
                tell(topic, missedSome ? subject -> true : subjects::contains);
            }
        }
        seen.putAll(tokens);
    }

    @Override
    public void joined() {
        missedSome = false;
    }

    private void tell(Topic topic, Predicate<String> subjects) {
        subscribers.forEach(subscriber -> subscriber.changed(topic, subjects));
    }

    private void write(Notice notice, String token) {
        home.call(connection -> NOTICES.write(
                connection,
                "INSERT INTO %s VALUES (?, ?, ?, %2$s) ON DUPLICATE KEY UPDATE token = %2$s".formatted(NOTICES, token),
                List.of(Long.toString(home.cluster()), notice.topic().name(), notice.subject())));
    }

    private Map<Notice, Long> read() {
        return home
                .call(connection -> NOTICES.read(
                        connection,
                        "SELECT topic, subject, token FROM " + NOTICES + " WHERE cluster_id = ?",
                        List.of(Long.toString(home.cluster())),
                        row -> Map.entry(
                                new Notice(Topic.valueOf(row.getString(1)), row.getString(2)), row.getLong(3))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
