package io.shardgate.integration.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.EventLoopGroup;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.proxy.app.reload.Deployment;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Rights;
import io.shardgate.proxy.execution.Attempts;
import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The rule and the bounds under which a statement starts again. No client statement can be made to break them. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AttemptsTest {
    @RegisterExtension
    static final Cluster CLUSTER =
            Cluster.of(Keyspace.hashedById("attempts", "thing").with("CREATE TABLE thing (id INT PRIMARY KEY)"));

    private final EventLoopGroup loops = Transport.newEventLoops(1);
    private final SqlError givenUp = ErrorCode.SCHEMA_CHANGED.error();
    private final AtomicInteger attempts = new AtomicInteger();
    private Deployment deployment;
    private StatementContext context;

    @BeforeAll
    void start() {
        deployment = new Deployment(Config.load(CLUSTER.config().write()), loops);
    }

    @BeforeEach
    void beginStatement() {
        Services services = deployment.services();
        SessionState session = new SessionState(
                ClientInfo.internal(loops.next()),
                services.control().facts(),
                services.config().exchange().joins());
        context = new StatementContext(
                services,
                services.access(new Rights(null, false)),
                session,
                new TransactionManager(services.transactionServices(), session),
                new StatementContext.Input(Lexer.lex("DO 0", session.dialect()), "attempts", null),
                ResultStream.discarding());
        attempts.set(0);
    }

    @AfterEach
    void endSession() {
        context.transactions().close();
    }

    @AfterAll
    void stop() {
        deployment.close();
        loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    @Test
    void aStatementThatKeepsFailingEndsWithTheRestartsError() {
        assertGivesUpAfter(3, () -> {});
    }

    @Test
    void aRowThatHasBeenSentPreventsARestart() {
        assertGivesUpAfter(1, () -> OwnResult.send(context, List.of("n"), List.of(List.of(1))));
    }

    @Test
    void aWriteThatRemainsInTheTransactionPreventsARestart() {
        context.transactions().execute(new TransactionStatement.Begin(null, false));
        assertGivesUpAfter(1, this::insert);
    }

    @Test
    void aWriteThatHasBeenUndoneDoesNot() {
        context.transactions().execute(new TransactionStatement.Begin(null, false));
        assertGivesUpAfter(
                3,
                () -> context.transactions().atomically(() -> {
                    insert();
                    throw new Restart(Restart.Reason.SNAPSHOTS_DISAGREE, givenUp);
                }));
    }

    @Test
    void aRestartPassesANarrowerScopeAndUndoesSessionState() {
        long insertId = Attempts.run(
                context,
                Restart.Scope.QUERY,
                restarts -> Attempts.run(context, Restart.Scope.WRITE, inner -> {
                    assertThat(inner).isZero();
                    if (restarts > 0) {
                        return context.session().lastInsertId();
                    }
                    context.session().setLastInsertId(7);
                    context.warn(givenUp);
                    throw new Restart(Restart.Reason.EARLY_FAULT, givenUp);
                }));

        assertThat(insertId).isZero();
        assertThat(context.answer().diagnostics().count()).isZero();
        assertThat(context.restartedBy(Restart.Reason.EARLY_FAULT)).isSameAs(givenUp);
    }

    @Test
    void onlyANewAttemptSeesANewCatalog() {
        TableName added = new TableName("attempts", "added");
        List<Boolean> seen = new ArrayList<>();
        Attempts.run(context, Restart.Scope.QUERY, restarts -> {
            if (restarts > 0) {
                return seen.add(context.catalog().table(added) != null);
            }
            context.transactions().borrow(firstShard()).execute("CREATE TABLE added (id INT PRIMARY KEY)");
            assertThat(deployment
                            .services()
                            .control()
                            .schema()
                            .refresh("attempts")
                            .table(added))
                    .isNotNull();
            seen.add(context.catalog().table(added) != null);
            throw new Restart(Restart.Reason.SCHEMA_CHANGED, givenUp);
        });

        assertThat(seen).containsExactly(false, true);
    }

    private void assertGivesUpAfter(int expected, Runnable work) {
        assertThatThrownBy(() -> Attempts.run(context, Restart.Scope.QUERY, restarts -> {
                    attempts.incrementAndGet();
                    work.run();
                    throw new Restart(Restart.Reason.SNAPSHOTS_DISAGREE, givenUp);
                }))
                .isSameAs(givenUp);
        assertThat(attempts).hasValue(expected);
    }

    private void insert() {
        TransactionManager transactions = context.transactions();
        transactions.atomically(() -> transactions
                .open(List.of(firstShard()), Effects.Access.WRITE)
                .getFirst()
                .execute("INSERT INTO thing VALUES (1)"));
    }

    private Shard firstShard() {
        return context.keyspace("attempts").shards().getFirst();
    }
}
