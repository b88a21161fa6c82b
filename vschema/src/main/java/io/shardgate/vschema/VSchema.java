package io.shardgate.vschema;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All keyspaces, and the routing rules that redirect table names. */
public final class VSchema {
    private final Map<String, Keyspace> keyspaces;
    private final Map<String, Optional<TableName>> routingRules;
    private final @Nullable VSchema whole;

    /** Each rule maps {@code [keyspace.]table[@tablet_type]} to a table, or to empty to disable the name. */
    public VSchema(Collection<Keyspace> keyspaces, Map<String, Optional<TableName>> routingRules) {
        this(keyspaces, routingRules, null);
    }

    private VSchema(
            Collection<Keyspace> keyspaces, Map<String, Optional<TableName>> routingRules, @Nullable VSchema whole) {
        this.whole = whole;
        Map<String, Keyspace> byName = new TreeMap<>();
        keyspaces.forEach(keyspace -> byName.put(keyspace.name(), keyspace));
        this.keyspaces = Collections.unmodifiableMap(byName);
        this.routingRules = Collections.unmodifiableMap(new TreeMap<>(routingRules));
    }

    /** A view of this vschema with only the named keyspaces, for a user with limited access. */
    public VSchema limitedTo(Set<String> names) {
        return new VSchema(
                keyspaces.values().stream()
                        .filter(keyspace -> names.contains(keyspace.name()))
                        .toList(),
                routingRules,
                whole());
    }

    /** Whether both route every statement alike. {@code equals} compares instances, which is cheaper for plans. */
    public boolean isSameAs(VSchema other) {
        return routingRules.equals(other.routingRules) && definitions().equals(other.definitions());
    }

    private List<?> definitions() {
        return keyspaces.values().stream().map(Keyspace::definition).toList();
    }

    public boolean isLimited() {
        return whole != null;
    }

    /** The unlimited vschema. Use it for names from the vschema, such as a lookup table's, never for a client's. */
    public VSchema whole() {
        return whole != null ? whole : this;
    }

    /** The keyspaces, ordered by name. */
    public Map<String, Keyspace> keyspaces() {
        return keyspaces;
    }

    public Optional<Keyspace> keyspace(String name) {
        return Optional.ofNullable(keyspaces.get(name));
    }

    /** The shards of every keyspace. */
    public Stream<Shard> shards() {
        return keyspaces.values().stream().flatMap(keyspace -> keyspace.shards().stream());
    }

    /** The listed tables of every keyspace. */
    public Stream<Table> tables() {
        return keyspaces.values().stream().flatMap(keyspace -> keyspace.tables().values().stream());
    }

    /** The first by name, which is the same for every user. */
    public Keyspace firstKeyspace() {
        return whole().keyspaces.values().iterator().next();
    }

    /** The lookup vindexes of all keyspaces, including keyspaces that {@link #limitedTo} has hidden. */
    public Stream<KeyspaceLookup> lookups() {
        return whole().keyspaces.values().stream()
                .flatMap(keyspace -> keyspace.vindexes().values().stream()
                        .flatMap(vindex -> vindex instanceof LookupVindex lookup
                                ? Stream.of(new KeyspaceLookup(keyspace, lookup))
                                : Stream.empty()));
    }

    /** Resolves {@code [qualifier.]table}. On replicas, both {@code @replica} and {@code @rdonly} rules apply. */
    public Resolution resolve(
            @Nullable String qualifier, String table, @Nullable String sessionKeyspace, boolean onReplicas) {
        String keyspace = qualifier != null ? qualifier : sessionKeyspace;
        String written = keyspace == null ? table : keyspace + "." + table;
        for (String suffix : onReplicas ? List.of("@replica", "@rdonly", "") : List.of("@primary", "")) {
            Optional<TableName> rule = routingRules.get(written + suffix);
            if (rule != null) {
                return rule.map(this::find).orElseGet(Resolution.Disabled::new);
            }
        }
        return keyspace == null ? findAnywhere(table) : find(new TableName(keyspace, table));
    }

    /** The table of exactly this name, whatever the routing rules say. */
    public Resolution find(TableName name) {
        Keyspace keyspace = keyspaces.get(name.keyspace());
        if (keyspace == null) {
            return new Resolution.UnknownKeyspace(name.keyspace());
        }
        return keyspace.table(name.name())
                .<Resolution>map(table -> new Resolution.Found(keyspace, table))
                .orElseGet(() -> new Resolution.UnknownTable(name));
    }

    private Resolution findAnywhere(String table) {
        List<Keyspace> searched = keyspaces.values().stream()
                .filter(keyspace -> !keyspace.requireExplicitRouting())
                .toList();
        List<Table> listed = searched.stream()
                .flatMap(keyspace -> Stream.ofNullable(keyspace.tables().get(table)))
                .toList();
        List<TableName> names = listed.stream().map(Table::name).toList();
        // A reference table and its source count as one table, so their shared name isn't ambiguous.
        List<String> holders = listed.stream()
                .filter(copy -> copy.source() == null || !names.contains(copy.source()))
                .map(original -> original.name().keyspace())
                .toList();
        if (holders.size() > 1) {
            return new Resolution.Ambiguous(holders);
        }
        if (holders.size() == 1) {
            return find(new TableName(holders.getFirst(), table));
        }
        return keyspaces.size() == 1 && searched.size() == 1
                ? find(new TableName(searched.getFirst().name(), table))
                : new Resolution.NoKeyspace();
    }
}
