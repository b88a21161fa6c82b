package io.shardgate.proxy.mysql.protocol;

/** The first byte of a client's command. */
public final class Command {
    public static final int QUIT = 0x01;
    public static final int INIT_DB = 0x02;
    public static final int QUERY = 0x03;
    public static final int FIELD_LIST = 0x04;
    public static final int STATISTICS = 0x09;
    public static final int PING = 0x0E;
    public static final int CHANGE_USER = 0x11;
    public static final int STATEMENT_PREPARE = 0x16;
    public static final int STATEMENT_EXECUTE = 0x17;
    public static final int STATEMENT_SEND_LONG_DATA = 0x18;
    public static final int STATEMENT_CLOSE = 0x19;
    public static final int STATEMENT_RESET = 0x1A;
    public static final int SET_OPTION = 0x1B;
    public static final int STATEMENT_FETCH = 0x1C;
    public static final int RESET_CONNECTION = 0x1F;

    private Command() {}

    public static byte[] encode(int command, byte[] argument) {
        return new PayloadWriter(1 + argument.length)
                .int1(command)
                .bytes(argument)
                .toBytes();
    }
}
