package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The values of one execution of a plan: the statement's literals and parameters, and the session's variables. */
public final class Arguments {
    private static final Value OPAQUE = new Value.Opaque();

    private final Tokens tokens;
    private final Environment environment;
    private Map<String, List<FetchedKey>> fetchedKeys = Map.of();
    private Map<String, Set<Shard>> receivers = Map.of();
    private @Nullable IdentityHashMap<Route, List<Placed>> placements;
    private @Nullable Route lastPlaced;

    private Map<ByLookup.Question, List<BitSet>> lookedUp = Map.of();

    /** The values that are not in the statement's text: parameters and user variables. */
    public interface Environment {
        Value parameter(int position);

        /** {@code name} is in lower case, without its {@code @}. */
        Value userVariable(String name);

        /** Whether MySQL converts string literals to another character set, which may lose characters. */
        boolean convertsLiterals();
    }

    public Arguments(Tokens tokens, Environment environment) {
        this.tokens = tokens;
        this.environment = environment;
    }

    public Tokens tokens() {
        return tokens;
    }

    public Value value(Span span) {
        return value(tokens, span);
    }

    /** {@code source} is the statement's tokens, or the unfolded tokens of one of its constant lists. */
    public Value value(Tokens source, Span span) {
        if (span.to() == span.from() + 1 && source.kind(span.from()) == TokenKind.USER_VARIABLE) {
            return environment.userVariable(Variables.userName(source, span.from()));
        }
        Value value = Constants.read(source, span.from(), span.to(), environment::parameter);
        return environment.convertsLiterals() && value instanceof Value.Text ? OPAQUE : value;
    }

    /** The keys fetched for a dynamic filter; null before its step has run, or if there were too many. */
    public @Nullable List<FetchedKey> fetchedKeys(String fetch) {
        return fetchedKeys.get(fetch);
    }

    public void setFetchedKeys(String fetch, List<FetchedKey> keys) {
        fetchedKeys = with(fetchedKeys, fetch, keys);
    }

    /** The shards that an exchange has sent rows to; null before it has run. */
    public @Nullable Set<Shard> receivers(String exchange) {
        return receivers.get(exchange);
    }

    public void setReceivers(String exchange, Set<Shard> shards) {
        receivers = with(receivers, exchange, shards);
    }

    /** Discards the results of earlier steps, before the statement is retried. */
    public void forgetSteps() {
        fetchedKeys = Map.of();
        receivers = Map.of();
    }

    private static <V> Map<String, V> with(Map<String, V> map, String key, V value) {
        Map<String, V> larger = new HashMap<>(map);
        larger.put(key, value);
        return larger;
    }

    /** Caches the shards of each item of an IN list, which both routing and rendering need. */
    List<Placed> placed(Route route, Supplier<List<Placed>> place) {
        if (placements == null) {
            placements = new IdentityHashMap<>();
        }
        List<Placed> placed = placements.get(route);
        if (placed == null) {
            // The multi-shard plan's routes equal those of the first plan, so their result can be reused.
            placed = route.equals(lastPlaced) ? placements.get(lastPlaced) : null;
            placed = placed == null ? place.get() : placed;
            placements.put(route, placed);
            lastPlaced = route;
        }
        return placed;
    }

    /** Records the result of lookup vindex queries: the shards of each value. */
    public void setLookedUp(Map<ByLookup.Question, List<BitSet>> answers) {
        lookedUp = answers;
        placements = null;
    }

    @Nullable
    List<BitSet> lookedUp(ByLookup route) {
        return lookedUp.isEmpty() ? null : lookedUp.get(route.question(this));
    }
}
