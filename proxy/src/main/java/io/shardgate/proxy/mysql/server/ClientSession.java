package io.shardgate.proxy.mysql.server;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import java.util.List;

/**
 * Executes one client's commands, one at a time. Methods run on a virtual thread and may block, unless they say
 * otherwise. A thrown {@link SqlError} is sent to the client, even in the middle of a result set.
 */
public interface ClientSession {
    /** Opens a session, on a virtual thread, for a client whose password has been checked. */
    interface Factory {
        ClientSession open(ClientInfo client);
    }

    /** A prepared statement. It needs no closing: the frontend just drops the reference. */
    interface Prepared {
        StatementDescription description();

        /** An estimate of the memory that the statement retains. */
        long bytes();
    }

    void useDatabase(String name);

    /**
     * Tries to run the query on the event loop, ending it later through {@code command}. Returns false, with nothing
     * written, if {@link #query} must run it instead. The session may keep {@code bytes}.
     */
    boolean tryQueryInline(byte[] bytes, int from, int to, ResultSink sink, InlineCommand command);

    void query(byte[] bytes, int from, int to, ResultSink sink);

    Prepared prepare(byte[] sql);

    /** As {@link #tryQueryInline}, for a prepared statement. */
    boolean tryExecuteInline(Prepared statement, List<Parameter> parameters, ResultSink sink, InlineCommand command);

    void execute(Prepared statement, List<Parameter> parameters, ResultSink sink);

    /** COM_FIELD_LIST: a table's columns that match a LIKE pattern, or all of them if the pattern is empty. */
    List<ColumnDefinition> fieldList(String table, String pattern);

    /** The {@link ServerStatus} flags that persist between statements. Never blocks. */
    int statusFlags();

    /** The session's character_set_client. Never blocks. */
    MysqlCharset clientCharset();

    /** The character set of error messages. Never blocks. */
    MysqlCharset resultCharset();

    /** The reply to COM_STATISTICS. Never blocks. */
    String statistics();

    /** The session's wait_timeout. Never blocks. */
    long idleLimitSeconds();

    void setMultiStatements(boolean enabled);

    /** COM_RESET_CONNECTION: rolls back and returns to the state after login, keeping the database. */
    void reset();

    /** Called on the event loop if the client disconnects during a command. The command must still end normally. */
    void clientVanished();

    /** Called once, when no command is running. */
    void close();
}
