package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes one list of the warnings that several shards raised for one statement. */
public final class ShardWarnings {
    /** Raised while reading or preparing the statement: syntax in hints, ambiguity, deprecation, unused hints. */
    private static final Set<Integer> ABOUT_THE_STATEMENT = Set.of(
            1052, 1064, 1287, 1300, 1466, 1585, 1592, 1681, 3005, 3090, 3126, 3127, 3128, 3170, 3719, 3720, 3778, 4095,
            4096);

    /** These quote a value, which may be a row's or one of the statement's literals. */
    private static final Set<Integer> ABOUT_A_VALUE = Set.of(1292, 1411, 1525);

    private static final Pattern QUOTED = Pattern.compile("'(.*?)'(?: for | at |$)", Pattern.DOTALL);

    private ShardWarnings() {}

    /** Warnings about rows add up. Those about the statement itself come from every shard, and count once. */
    public static Diagnostics combine(Tokens statement, List<ShardConnection> connections, List<OkPacket> ends) {
        return combine(
                statement,
                Lists.generate(
                        connections.size(), index -> connections.get(index).diagnostics(ends.get(index))));
    }

    public static Diagnostics combine(Tokens statement, List<Diagnostics> ofEachShard) {
        Diagnostics all = Diagnostics.NONE;
        for (Diagnostics raised : ofEachShard) {
            all = all.plus(beyond(all.warnings(), statement, raised));
        }
        return all;
    }

    /** A shard's warnings, without those about the statement that an earlier shard has already raised. */
    public static Diagnostics beyond(List<Warning> before, Tokens statement, Diagnostics raised) {
        if (raised.count() == 0) {
            return raised;
        }
        String text = new String(
                statement.text(), statement.textStart(), statement.textEnd() - statement.textStart(), ISO_8859_1);
        Set<Warning> earlier = Set.copyOf(before);
        return raised.without(warning -> earlier.contains(warning) && isAboutStatement(warning, text));
    }

    private static boolean isAboutStatement(Warning warning, String statement) {
        Matcher value = QUOTED.matcher(warning.message());
        return ABOUT_THE_STATEMENT.contains(warning.code())
                || (ABOUT_A_VALUE.contains(warning.code())
                        && value.find()
                        && statement.contains("'" + value.group(1) + "'"));
    }
}
