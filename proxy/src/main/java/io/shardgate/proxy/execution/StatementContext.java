package io.shardgate.proxy.execution;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.execution.ids.Ids;
import io.shardgate.proxy.execution.lookup.Lookups;
import io.shardgate.proxy.execution.statistics.StatementStatistics;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.proxy.support.metrics.StatementListener;
import io.shardgate.proxy.transaction.OptimisticRead;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.plan.Rendering;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.plan.route.Location;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.planner.statement.StatementReader;
import io.shardgate.routing.planner.statistics.Statistics;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.Directives;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.ShardSql;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.splice.SqlWriter;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One execution of a statement: its text and parameters, its session, its pinned catalog and its result. */
public final class StatementContext implements Arguments.Environment, Rendering.Execution {
    public static final OkPacket DONE = OkPacket.of(0);

    private static final int FIRST_WITH_HASHED_SET_OPERATIONS = 80_200;

    private final Services services;
    private final Services.Access access;
    private final SessionState session;
    private final TransactionManager transactions;
    private final Input input;
    private final ResultStream answer;
    private final Rendering rendering;
    private Catalog catalog;
    private Map<Restart.Reason, SqlError> restarts = Map.of();
    private @Nullable Statement statement;
    private @Nullable Directives directives;

    /**
     * What the client has sent.
     *
     * @param keyspace where unqualified names are; a prepared statement keeps the one that it was prepared in
     * @param parameters null for a text query
     */
    public record Input(
            Tokens tokens,
            @Nullable String keyspace,
            @Nullable List<Parameter> parameters) {}

    public StatementContext(
            Services services,
            Services.Access access,
            SessionState session,
            TransactionManager transactions,
            Input input,
            ResultStream answer) {
        this.services = services;
        this.access = access;
        this.session = session;
        this.transactions = transactions;
        this.input = input;
        this.answer = answer;
        this.catalog = latestCatalog();
        this.rendering = new Rendering(new Arguments(input.tokens(), this), this);
    }

    /** The context of a statement that is built from this one's text, with the parameters that remain in that text. */
    public StatementContext derive(SqlTemplate template, ResultStream destination) {
        ShardSql sql = new SqlWriter(tokens(), "", (hole, out) -> out.text(SessionPlaceholders.sql(this, hole)))
                .write(template)
                .finish();
        Tokens derived = Lexer.lex(sql.text(), 0, sql.text().length, tokens().dialect(), tokens().memory());
        List<Parameter> parameters = input.parameters();
        // A statement that is only being prepared has no values yet.
        List<Parameter> kept = parameters == null || parameters.isEmpty() ? parameters : sql.select(parameters);
        tokens().memory().expectCopiesOf(kept == null ? 0 : Parameter.bytes(kept));
        StatementContext context = of(new Input(derived, input.keyspace(), kept), destination);
        context.directives = directives();
        return context;
    }

    /** The context of another statement that runs as part of this one. */
    public StatementContext of(Input other, ResultStream destination) {
        StatementContext context = new StatementContext(services, access, session, transactions, other, destination);
        context.catalog = catalog;
        context.restarts = restarts;
        return context;
    }

    /** The catalog in which this attempt resolves every name, as the user sees it. */
    public Catalog catalog() {
        return catalog;
    }

    /** For a new attempt, or after the statement has changed the schema itself. */
    public void pinLatestCatalog() {
        catalog = latestCatalog();
    }

    /** The latest catalog, after reading the table's definition again. The pinned catalog stays as it is. */
    Catalog refreshed(TableName table) {
        return services.control().schema().refresh(table.keyspace(), List.of(table.name()));
    }

    private Catalog latestCatalog() {
        Catalog whole = services.control().schema().current();
        return access.vschema().isLimited() ? whole.limitedTo(access.vschema()) : whole;
    }

    /** The error that first restarted the statement for this reason, if any has. */
    public @Nullable SqlError restartedBy(Restart.Reason reason) {
        return restarts.get(reason);
    }

    void restarted(Restart restart) {
        restarts = new HashMap<>(restarts);
        restarts.putIfAbsent(restart.reason(), restart.error());
        if (!restart.reason().fitsIn(Restart.Scope.SEARCH)) {
            pinLatestCatalog();
            arguments().setLookedUp(Map.of());
        }
    }

    /** As {@link TransactionManager#tryOptimisticRead}, unless an optimistic read has already failed the statement. */
    @Nullable
    OptimisticRead tryOptimisticRead(List<Shard> shards, TableSet tables) {
        return restarts.containsKey(Restart.Reason.SNAPSHOTS_DISAGREE)
                ? null
                : transactions.tryOptimisticRead(shards, tables);
    }

    /** Adds a note to the statement's warnings. */
    public void note(SqlError condition) {
        answer.raise(Diagnostics.of(List.of(Warning.of(Warning.NOTE, condition, session.resultCharset()))));
    }

    public void warn(SqlError condition) {
        answer.raise(Diagnostics.of(List.of(Warning.of(Warning.WARNING, condition, session.resultCharset()))));
    }

    /** The keyspace of that name, or without one the statement's own. */
    public Keyspace keyspace(@Nullable String named) {
        String name = named != null ? named : input.keyspace();
        if (name == null) {
            throw ErrorCode.NO_DATABASE_SELECTED.error();
        }
        return catalog.vschema().keyspace(name).orElseThrow(() -> ErrorCode.UNKNOWN_DATABASE.error(name));
    }

    public StatementListener listener() {
        return answer.listener();
    }

    public Config config() {
        return services.config();
    }

    public boolean userIsReadOnly() {
        return access.readOnly();
    }

    public KnownDescriptions descriptions() {
        return services.descriptions();
    }

    public Ids ids() {
        return services.ids();
    }

    /** Only for planning and its checks. Code in other packages is handed what it needs. */
    Services services() {
        return services;
    }

    public SessionState session() {
        return session;
    }

    public TransactionManager transactions() {
        return transactions;
    }

    public ShardConnection open(Shard shard, Effects.Access access) {
        return transactions.open(List.of(shard), access).getFirst();
    }

    /** A connection for work that starts no transaction. */
    public ShardConnection borrow(Shard shard) {
        return transactions.borrow(shard);
    }

    /** A connection for a statement that any shard can answer. */
    public ShardConnection borrowAny() {
        return transactions.borrow(transactions.anyShard(someKeyspace()));
    }

    public Lookups lookups() {
        return new Lookups(services.control(), services.ids(), transactions, session, listener()::sent);
    }

    public Tokens tokens() {
        return input.tokens();
    }

    public Statement statement() {
        if (statement == null) {
            statement = StatementReader.read(tokens());
        }
        return statement;
    }

    /** The directives of the client's statement, which a derived statement inherits. */
    public Directives directives() {
        if (directives == null) {
            directives = Directives.of(tokens());
        }
        return directives;
    }

    public ResultStream answer() {
        return answer;
    }

    public Rendering rendering() {
        return rendering;
    }

    public Arguments arguments() {
        return rendering.arguments();
    }

    /** Whether the shards' rows come in the binary format. */
    public boolean binary() {
        return input.parameters() != null;
    }

    /** Estimates that use this run's literals, parameters and settings. */
    public Statistics statistics() {
        return new StatementStatistics(
                services.statistics(), services.shards(), session, rendering, input.parameters());
    }

    public PlanningContext planningContext() {
        Catalog stored = session.readsReplicas() ? catalog.forReplicas() : catalog;
        return new PlanningContext(
                mayMeetTemporaryTable() ? stored.withTemporary(session.temporaryTables()) : stored,
                input.keyspace(),
                session.targetShard());
    }

    /**
     * Whether the statement may reach a temporary table, by name or through a view. If not, it can use shared plans.
     */
    private boolean mayMeetTemporaryTable() {
        if (session.temporaryTables().isEmpty()) {
            return false;
        }
        if (session.temporaryTables().keySet().stream().anyMatch(catalog.tables()::containsKey)) {
            return true;
        }
        Stream<TableName> views =
                catalog.tables().values().stream().filter(TableSchema::isView).map(TableSchema::name);
        Set<String> names = Stream.concat(session.temporaryTables().keySet().stream(), views)
                .map(TableName::name)
                .collect(Collectors.toSet());
        return IntStream.range(0, tokens().count())
                .anyMatch(index -> tokens().isName(index) && names.contains(tokens().name(index)));
    }

    /** The statement's keyspace, or any when it has none. */
    public Keyspace someKeyspace() {
        Map<String, Keyspace> keyspaces = catalog.vschema().keyspaces();
        return Optional.ofNullable(input.keyspace())
                .map(keyspaces::get)
                .orElseGet(() -> keyspaces.values().iterator().next());
    }

    /** The one shard that can serve a statement, or null when it takes several. */
    public @Nullable Shard shardOf(Location location) {
        int index = location.shard(arguments());
        if (index == Location.SEVERAL_SHARDS) {
            return null;
        }
        Keyspace keyspace = location.keyspace() != null ? location.keyspace() : someKeyspace();
        return index == Location.ANY_SHARD
                ? transactions.anyShard(keyspace)
                : keyspace.shards().get(index);
    }

    public Request request(SqlTemplate template, Shard shard) {
        ShardSql sql = rendering.render(template, shard);
        listener().sent(shard, sql.text());
        List<Parameter> parameters = input.parameters();
        return new Request(sql.text(), parameters == null ? null : sql.select(parameters));
    }

    /** Has the connection's shard prepare the SQL. */
    public void send(ShardConnection connection, SqlTemplate template) {
        connection.send(request(template, connection.shard()));
    }

    /** Runs a statement that gives no rows, and raises its warnings. */
    public OkPacket execute(ShardConnection connection, Request request) {
        OkPacket end = connection.execute(request);
        answer.raise(connection.diagnostics(end));
        return end;
    }

    public StatementDescription describe(SqlTemplate template, ShardConnection connection) {
        return connection.describe(
                rendering.render(template, connection.shard()).text());
    }

    /** As {@link #request}, for a statement without parameters that goes as text even if the client prepared it. */
    public Request textRequest(SqlTemplate template, Shard shard) {
        return new Request(request(template, shard).sql(), null);
    }

    /** Null for a text query. */
    public @Nullable List<Parameter> parameters() {
        return input.parameters();
    }

    /** Starts the statement on every connection before any is waited for. */
    public void sendToAll(List<ShardConnection> connections, SqlTemplate template) {
        connections.forEach(connection -> send(connection, template));
    }

    /** The session's settings, with one time for all shards, and no set operation that depends on the order of rows. */
    public Settings settingsFor(Effects effects) {
        Settings settings = effects.has(Effects.Trait.READS_CLOCK) ? settingsWithStoppedClock() : session.settings();
        return effects.has(Effects.Trait.SUBTRACTS)
                        && tokens().dialect().serverVersion() >= FIRST_WITH_HASHED_SET_OPERATIONS
                ? settings.withoutHashedSetOperations()
                : settings;
    }

    public Settings settingsWithStoppedClock() {
        Settings settings = session.settings();
        if (settings.get(Settings.TIMESTAMP).isPresent()) {
            return settings;
        }
        Instant now = Instant.now();
        return settings.with(
                Settings.TIMESTAMP,
                BigDecimal.valueOf(ChronoUnit.MICROS.between(Instant.EPOCH, now), 6)
                        .toPlainString());
    }

    @Override
    public Value parameter(int position) {
        List<Parameter> parameters = input.parameters();
        return parameters == null || position >= parameters.size()
                ? new Value.Opaque()
                : parameters.get(position).toValue(session.dialect().charset().mysqlName());
    }

    @Override
    public boolean isDecimal(int position) {
        List<Parameter> parameters = input.parameters();
        return parameters != null
                && position < parameters.size()
                && parameters.get(position).value() != null
                && parameters.get(position).type() == FieldType.NEWDECIMAL;
    }

    @Override
    public Value userVariable(String name) {
        // A string variable brings its own collation to a comparison, so only numbers can route.
        return session.settings()
                .get(Settings.userVariable(name))
                .map(sql -> sql.replaceFirst("^CAST\\((\\d+) AS UNSIGNED\\)$", "$1"))
                .filter(sql -> sql.matches("-?\\d+"))
                .<Value>map(digits -> new Value.Exact(new BigDecimal(digits)))
                .orElseGet(Value.Opaque::new);
    }

    @Override
    public boolean convertsLiterals() {
        return session.convertsLiterals();
    }

    @Override
    public String database(Shard shard) {
        return services.shards().database(shard);
    }

    @Override
    public void fill(SqlTemplate.Hole hole, Shard shard, SqlWriter out) {
        out.text(SessionPlaceholders.sql(this, hole));
    }
}
