package io.shardgate.proxy.cluster.schema;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.topology.ServingMap;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the catalog in step with the shards. A refresh returns a catalog read after the call began, or throws a {@code
 * SqlError} if no shard of the keyspace answers. The catalog stays the same instance until the schema changes.
 */
public final class SchemaTracker {
    private final Supplier<ServingMap> serving;
    private final Map<String, Refresher> refreshers = new HashMap<>();
    private final Set<String> stale = ConcurrentHashMap.newKeySet();
    private volatile Catalog current;
    private BiConsumer<Catalog, Catalog> watcher = (before, after) -> {};

    public SchemaTracker(Supplier<ServingMap> serving) {
        this.serving = serving;
        current = new Catalog(serving.get().topology().vschema(), Map.of());
        current.vschema().keyspaces().forEach((name, keyspace) -> refreshers.put(name, new Refresher(keyspace)));
    }

    /** Reads one shard's current base tables, bypassing the catalog. */
    public static List<StoredTable> tablesOf(Shard shard, Topology topology, ControlPools pools) throws SQLException {
        Keyspace keyspace = topology.keyspace(shard.keyspace());
        try (Connection connection = pools.connect(topology.primary(shard))) {
            return new SchemaReader(connection, topology, shard)
                    .readAll().tables().values().stream()
                            .filter(schema -> !schema.isView())
                            .map(schema -> new StoredTable(
                                    keyspace,
                                    keyspace.tableOrUnlisted(schema.name().name()),
                                    schema))
                            .toList();
        }
    }

    /** Sets a listener that gets the old and new catalogs before any statement sees the new catalog. */
    public synchronized void beforeEachChange(BiConsumer<Catalog, Catalog> watcher) {
        this.watcher = watcher;
    }

    public Catalog current() {
        return current;
    }

    /** Reads all tables and functions. DDL needs this, as it can change other tables' foreign keys and views. */
    public Catalog refresh(String keyspace) {
        return refresher(keyspace).refresh(null, false);
    }

    /** As {@link #refresh(String)}, but cheap while nothing changes. It may be slow to notice a minor change of a view. */
    public void poll(String keyspace) {
        refresher(keyspace).refresh(null, true);
    }

    /** Refreshes a keyspace that is known to have changed. If that fails, it is stale until a refresh succeeds. */
    public void takeUp(String keyspace) {
        try {
            refresh(keyspace);
        } catch (SqlError e) {
            stale.add(keyspace);
        }
    }

    /** The keyspaces whose definitions in the catalog are known to be outdated. */
    public Set<String> stale() {
        return stale;
    }

    /** Refreshes only these tables. If none exists, that takes a single query. */
    public Catalog refresh(String keyspace, Collection<String> tables) {
        // Identifiers are utf8mb3, and MySQL refuses to compare them with supplementary characters.
        List<String> possible = Lists.filter(tables, name -> name.codePoints().allMatch(Character::isBmpCodePoint));
        return possible.isEmpty() ? current : refresher(keyspace).refresh(possible, false);
    }

    /** The current catalog, after looking for the table if it is unknown. */
    public Catalog including(TableName table) {
        Catalog known = current;
        return known.table(table) != null ? known : refresh(table.keyspace(), List.of(table.name()));
    }

    /** One shard's definition of a table, which can differ from the catalog's after DDL has failed midway. */
    public @Nullable TableSchema readFrom(Shard shard, TableName table) {
        try (Connection connection = serving.get().connect(shard)) {
            return new SchemaReader(connection, serving.get().topology(), shard)
                    .readTables(Set.of(table.name()))
                    .get(table);
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    private Refresher refresher(String keyspace) {
        Refresher refresher = refreshers.get(keyspace);
        if (refresher == null) {
            throw ErrorCode.UNKNOWN_DATABASE.error(keyspace);
        }
        return refresher;
    }

    private synchronized void publish(String keyspace, KeyspaceSchema schema) {
        Map<TableName, TableSchema> tables = new HashMap<>(current.tables());
        tables.keySet().removeIf(name -> name.keyspace().equals(keyspace));
        tables.putAll(schema.tables());
        Map<String, Set<String>> functions = new HashMap<>(current.functions());
        functions.put(keyspace, schema.functions());
        Catalog next = new Catalog(current.vschema(), tables, functions);
        watcher.accept(current, next);
        current = next;
    }

    /** The refresh calls that arrive during one read. They all share the next read. */
    private static final class Batch {
        final Set<String> tables = new HashSet<>();
        boolean everything;
        boolean onlyPolls = true;
        boolean done;

        @Nullable
        RuntimeException failure;
    }

    /** Reads one keyspace, one batch at a time, so an older read never overwrites a newer one. */
    private final class Refresher {
        private final Keyspace keyspace;
        private final ReentrantLock reading = new ReentrantLock(true);
        private final SchemaCache cache = new SchemaCache();
        private Batch waiting = new Batch();
        private @Nullable KeyspaceSchema known;
        private @Nullable Shard lastToAnswer;

        Refresher(Keyspace keyspace) {
            this.keyspace = keyspace;
        }

        Catalog refresh(@Nullable List<String> tables, boolean poll) {
            Batch batch = enlist(tables, poll);
            reading.lock();
            try {
                if (!batch.done) {
                    run(batch);
                }
                if (batch.failure != null) {
                    throw batch.failure;
                }
                return current;
            } finally {
                reading.unlock();
            }
        }

        private synchronized Batch enlist(@Nullable List<String> tables, boolean poll) {
            waiting.onlyPolls &= poll;
            if (tables == null) {
                waiting.everything = true;
            } else {
                waiting.tables.addAll(tables);
            }
            return waiting;
        }

        private void run(Batch batch) {
            synchronized (this) {
                waiting = new Batch();
            }
            batch.done = true;
            try {
                KeyspaceSchema schema = readFromAnyShard(batch);
                if (!schema.equals(known)) {
                    known = schema;
                    publish(keyspace.name(), schema);
                }
                if (batch.everything) {
                    stale.remove(keyspace.name());
                }
            } catch (RuntimeException e) {
                batch.failure = e;
            }
        }

        private KeyspaceSchema readFromAnyShard(Batch batch) {
            ServingMap servers = serving.get();
            // A server that is down costs a timeout, so shards that are known to answer are tried first.
            List<Shard> answering = Lists.filter(keyspace.shards(), servers::isAnswering);
            List<Shard> shards = new ArrayList<>(keyspace.shards());
            shards.sort(Comparator.comparing((Shard shard) -> !answering.contains(shard))
                    .thenComparing(shard -> !shard.equals(lastToAnswer)));
            Map<Server, String> failures = new HashMap<>();
            for (Shard shard : shards) {
                Server server = servers.primary(shard);
                if (!failures.containsKey(server)) {
                    try (Connection connection = servers.connect(shard)) {
                        KeyspaceSchema schema = read(connection, servers.topology(), shard, batch);
                        lastToAnswer = shard;
                        return withTablesOfOtherShards(schema, shard, batch);
                    } catch (SQLException e) {
                        failures.put(server, Jdbc.reason(e));
                    }
                }
            }
            Shard first = shards.getFirst();
            throw ErrorCode.SHARD_UNAVAILABLE.error(first, String.valueOf(failures.get(servers.primary(first))));
        }

        /** Adds pinned and unlisted tables from the shards that hold them, or as last known if those are down. */
        private KeyspaceSchema withTablesOfOtherShards(KeyspaceSchema read, Shard answering, Batch batch) {
            Map<TableName, TableSchema> tables = new HashMap<>(read.tables());
            tables.keySet().removeIf(name -> !holders(name).contains(answering));
            Stream<Shard> pinned = keyspace.tables().values().stream()
                    .map(table -> holders(table.name()).getFirst());
            for (Shard holder : Stream.concat(Stream.of(keyspace.shards().getFirst()), pinned)
                    .distinct()
                    .toList()) {
                if (!holder.equals(answering)) {
                    tablesOf(holder, batch).forEach((name, table) -> {
                        if (holders(name).equals(List.of(holder))) {
                            tables.put(name, table);
                        }
                    });
                }
            }
            return new KeyspaceSchema(tables, read.functions());
        }

        private Map<TableName, TableSchema> tablesOf(Shard holder, Batch batch) {
            try (Connection connection = serving.get().connect(holder)) {
                return read(connection, serving.get().topology(), holder, batch).tables();
            } catch (SQLException down) {
                return known == null ? Map.of() : known.tables();
            }
        }

        private List<Shard> holders(TableName name) {
            return keyspace.shardsOf(name.name());
        }

        private KeyspaceSchema read(Connection connection, Topology topology, Shard shard, Batch batch)
                throws SQLException {
            if (batch.onlyPolls) {
                return cache.readAll(connection, topology, shard);
            }
            cache.clear();
            SchemaReader reader = new SchemaReader(connection, topology, shard);
            if (batch.everything || known == null) {
                return reader.readAll();
            }
            Map<TableName, TableSchema> tables = new HashMap<>(known.tables());
            tables.keySet().removeIf(table -> batch.tables.contains(table.name()));
            tables.putAll(reader.readTables(batch.tables));
            return new KeyspaceSchema(tables, known.functions());
        }
    }
}
