package io.shardgate.integration.rig;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One of sysbench's bundled scripts, such as oltp_point_select, on its one table. */
public record Sysbench(String script, int rows, boolean prepared) {
    public static final String VSCHEMA = """
            sharded: true
            vindexes:
              by_id: {type: xxhash}
            tables:
              sbtest1:
                column_vindexes: [{column: id, name: by_id}]
            """;

    private static final Duration GRACE = Duration.ofMinutes(10);

    /** The percentile is that of the script's events: single queries, or whole transactions. */
    public record Report(
            long queries, double queriesPerSecond, double p99Millis, long retriedErrors, long transactions) {
        static Report parse(String output) {
            return new Report(
                    Long.parseLong(find(output, "queries: +(\\d+)")),
                    Double.parseDouble(find(output, "queries: +\\d+ +\\(([\\d.]+) per sec")),
                    Double.parseDouble(find(output, "99th percentile: +([\\d.]+)")),
                    Long.parseLong(find(output, "ignored errors: +(\\d+)")),
                    Long.parseLong(find(output, "transactions: +(\\d+)")));
        }

        private static String find(String output, String pattern) {
            Matcher matcher = Pattern.compile(pattern).matcher(output);
            if (!matcher.find()) {
                throw new IllegalStateException("No '" + pattern + "' in sysbench's output:\n" + output);
            }
            return matcher.group(1);
        }
    }

    public void load(Endpoint target, String database) {
        Program.run(command(List.of(target), database, "--auto_inc=off", "prepare"), GRACE)
                .successText();
    }

    /** The clients are spread over the targets, which differ only in their ports. */
    public Report run(List<Endpoint> targets, String database, int clients, Duration time) {
        List<String> command = command(
                targets,
                database,
                "--auto_inc=off",
                "--threads=" + clients,
                "--time=" + time.toSeconds(),
                "--percentile=99",
                "--db-ps-mode=" + (prepared ? "auto" : "disable"),
                "run");
        return Report.parse(Program.run(command, time.plus(GRACE)).successText());
    }

    private List<String> command(List<Endpoint> targets, String database, String... arguments) {
        Endpoint target = targets.getFirst();
        List<String> command = new ArrayList<>(List.of(
                "sysbench",
                script,
                "--db-driver=mysql",
                "--mysql-host=" + target.host(),
                "--mysql-port="
                        + targets.stream()
                                .map(each -> Integer.toString(each.port()))
                                .collect(Collectors.joining(",")),
                "--mysql-user=" + target.user(),
                "--mysql-password=" + target.password(),
                "--mysql-db=" + database,
                "--table-size=" + rows));
        command.addAll(List.of(arguments));
        return command;
    }
}
