package io.shardgate.routing.planner.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.plan.route.Items;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.ShardSql;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.splice.SqlWriter;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The rows of one execution of a {@link WritePlan.SplitInsert}, as far as the statement's text tells their values. */
public final class WrittenRows {
    private static final Value OPAQUE = new Value.Opaque();
    private static final byte[] COMMA = {','};

    private final WritePlan.SplitInsert plan;
    private final Arguments arguments;
    private final Tokens tokens;
    private final List<Span> rows;
    private final List<List<Span>> cells;
    private final Map<Integer, BigInteger> generated = new HashMap<>();

    public WrittenRows(WritePlan.SplitInsert plan, Arguments arguments) {
        this.plan = plan;
        this.arguments = arguments;
        if (plan.assigned().isEmpty()) {
            Items items = Items.ofRows(arguments.tokens(), plan.rows());
            this.tokens = items.tokens();
            this.rows = items.spans();
            this.cells = rows.stream().map(items::cells).toList();
        } else {
            this.tokens = arguments.tokens();
            this.rows = List.of(plan.rows());
            this.cells = List.of(plan.assigned());
        }
    }

    public int count() {
        return rows.size();
    }

    /** Whether every row has one cell for each column. */
    public boolean isComplete() {
        return cells.stream().allMatch(row -> row.size() == plan.columns().size());
    }

    public void setGeneratedId(int row, BigInteger id) {
        generated.put(row, id);
    }

    /** A cell's value, or NULL if that is the column's default. It is opaque where only MySQL can tell. */
    public Value value(int row, ColumnSchema column) {
        BigInteger id = column.equals(plan.target().id()) ? generated.get(row) : null;
        if (id != null) {
            return new Value.Exact(new BigDecimal(id));
        }
        int position = plan.columns().indexOf(column);
        Span cell = position < 0 ? null : cells.get(row).get(position);
        if (column.generated() != null) {
            return OPAQUE;
        }
        if (cell != null && !(cell.to() == cell.from() + 1 && tokens.is(cell.from(), "DEFAULT"))) {
            return arguments.value(tokens, cell);
        }
        boolean isNull = column.equals(plan.target().id()) || (column.nullable() && column.defaultValue() == null);
        return isNull ? new Value.Null() : OPAQUE;
    }

    public List<Value> values(int row, List<ColumnSchema> columns) {
        List<Value> values = new ArrayList<>(columns.size());
        columns.forEach(column -> values.add(value(row, column)));
        return values;
    }

    /**
     * The INSERT for the chosen rows. In a prepared statement generated ids are parameters, so that the text can be
     * reused. The id of row {@code n} has the parameter index {@code n} plus the number of the client's parameters.
     */
    public ShardSql render(List<Integer> chosen, String database, boolean prepared) {
        return new SqlWriter(arguments.tokens(), database, (hole, out) -> {
                    for (int index = 0; index < chosen.size(); index++) {
                        if (index > 0) {
                            out.bytes(COMMA);
                        }
                        write(chosen.get(index), prepared, out);
                    }
                })
                .write(plan.sql())
                .finish();
    }

    public Optional<BigInteger> generatedId(int row) {
        return Optional.ofNullable(generated.get(row));
    }

    private void write(int row, boolean prepared, SqlWriter out) {
        Span whole = rows.get(row);
        BigInteger id = generated.get(row);
        if (id == null) {
            out.slice(tokens, whole);
            return;
        }
        ColumnSchema column = requireNonNull(plan.target().id());
        int position = plan.columns().indexOf(column);
        boolean assignments = !plan.assigned().isEmpty();
        Span replaced = position >= 0 ? cells.get(row).get(position) : Span.before(whole.to() - (assignments ? 0 : 1));
        out.slice(tokens, new Span(whole.from(), replaced.from()));
        if (position < 0) {
            out.text(assignments ? ", " + SqlTemplate.quote(column.name()) + " =" : ",");
        }
        if (prepared) {
            out.parameter(arguments.tokens().parameterCount() + row);
        } else {
            out.text(id.toString());
        }
        if (replaced.to() < whole.to()) {
            out.slice(tokens, new Span(replaced.to(), whole.to()));
        }
    }
}
