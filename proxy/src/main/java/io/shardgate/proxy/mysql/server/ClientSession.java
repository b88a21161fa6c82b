package io.shardgate.proxy.mysql.server;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import java.util.List;

/**
 * What answers one client's commands, one at a time. Methods run on a virtual thread and may block, unless they say
 * otherwise. A thrown {@link SqlError} is the client's answer, also in the middle of rows.
 */
public interface ClientSession {
    /** Opens a session, on a virtual thread, for a client whose password has been checked. */
    interface Factory {
        ClientSession open(ClientInfo client);
    }

    /** A prepared statement. The frontend simply drops it when the client closes it. */
    interface Prepared {
        StatementDescription description();

        /** Roughly the memory that it keeps. */
        long bytes();
    }

    void useDatabase(String name);

    /**
     * On the event loop: takes the query on and later ends it through {@code command}, or returns false, having
     * written nothing, to have {@link #query} called. The session may keep {@code bytes}.
     */
    boolean tryQueryInline(byte[] bytes, int from, int to, ResultSink sink, InlineCommand command);

    void query(byte[] bytes, int from, int to, ResultSink sink);

    Prepared prepare(byte[] sql);

    /** On the event loop: as {@link #tryQueryInline}. */
    boolean tryExecuteInline(Prepared statement, List<Parameter> parameters, ResultSink sink, InlineCommand command);

    void execute(Prepared statement, List<Parameter> parameters, ResultSink sink);

    /** The columns of a table that match a LIKE pattern; all of them if it is empty. */
    List<ColumnDefinition> fieldList(String table, String pattern);

    /** Never blocks: the {@link ServerStatus} flags that last between statements. */
    int statusFlags();

    /** Never blocks: character_set_client. */
    MysqlCharset clientCharset();

    /** Never blocks: the character set of error messages. */
    MysqlCharset resultCharset();

    /** Never blocks: the answer to COM_STATISTICS. */
    String statistics();

    /** Never blocks: wait_timeout. */
    long idleLimitSeconds();

    void setMultiStatements(boolean enabled);

    /** Rolls back and returns to the state after login, keeping the database. */
    void reset();

    /** On the event loop, while a command runs: its client is gone. The command must still end. */
    void clientVanished();

    /** Called once, when no command runs. */
    void close();
}
