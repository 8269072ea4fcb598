package io.lowwater.cli.verify.source;

import io.lowwater.cli.support.Range;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.core.Limits;
import io.lowwater.dwd.join.Join;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Compares one outer join with the staged source rows, round by round, and keeps the count of each verdict. */
final class JoinComparison {
    private final Connection connection;
    private final Join join;
    private final Range range;
    private final Map<Verdict, Count> counts = new EnumMap<>(Verdict.class);

    /** What a round says of an order. Only an unsettled one is looked at again. */
    enum Verdict {
        SAME,
        DIFFERENT,
        UNSETTLED,
        OUTSIDE_RANGE,
        BEHIND_HORIZON
    }

    /** The orders that a round looks at. The two conditions for suspects mean the same, but the first uses an index. */
    enum Scope {
        ALL("true"),
        FEW_SUSPECTS("order_id = any (array(select order_id from suspects where relation = '%s'))"),
        MANY_SUSPECTS("order_id in (select order_id from suspects where relation = '%s')");

        private final String condition;

        Scope(String condition) {
            this.condition = condition;
        }
    }

    /**
     * One look at both databases. Its moments are in nanoseconds since the check began.
     *
     * @param readAt when the source had been read
     * @param arrivedBefore what the source held before this moment has had the time to reach the results
     */
    record Round(Scope scope, long horizon, long readAt, long arrivedBefore) {}

    /**
     * The totals of some orders.
     *
     * @param rows their rows in the join
     * @param partlyCompared the orders with an other field that could not be compared
     * @param pairsById the pairs that the source has for them by order id alone
     * @param pairsOutOfBounds those of the pairs that the join's bounds leave out
     */
    record Count(long orders, long rows, long partlyCompared, long pairsById, long pairsOutOfBounds) {
        static final Count NONE = new Count(0, 0, 0, 0, 0);

        Count plus(Count other) {
            return new Count(
                    orders + other.orders,
                    rows + other.rows,
                    partlyCompared + other.partlyCompared,
                    pairsById + other.pairsById,
                    pairsOutOfBounds + other.pairsOutOfBounds);
        }
    }

    JoinComparison(Connection connection, Join join, Range range) {
        this.connection = connection;
        this.join = join;
        this.range = range;
    }

    void compare(Round round) throws SQLException {
        StreamDeclaration partners = join.right().stream().declaration();
        Map<String, Object> values = new HashMap<>();
        values.put("view", join.outerView());
        values.put("stream", partners.name());
        values.put("noun", partners.noun());
        values.put("label", RowMapping.labelField(partners));
        values.put("quantity", partners.fields().contains("quantity") ? "quantity" : "null::numeric");
        values.put("lower", join.settings().lower());
        values.put("upper", join.settings().upper());
        values.put("most_pairs", Limits.PAIRS);
        values.put("has_bound", join.settings().hasBound());
        values.put("from", range.from());
        values.put("to", range.to());
        values.put("scope", round.scope().condition.formatted(relation()));
        values.put("horizon", round.horizon());
        values.put("read_at", round.readAt());
        values.put("arrived_before", round.arrivedBefore());
        Scripts.run(connection, "source/round.sql", values);
        counts.remove(Verdict.UNSETTLED);
        Sql.each(
                connection,
                "select verdict, count(*), sum(row_count), count(*) filter (where partly_compared), sum(pairs_by_id), sum(pairs_out_of_bounds) from verdicts group by 1",
                row -> counts.merge(
                        Verdict.valueOf(row.getString(1)),
                        new Count(row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5), row.getLong(6)),
                        Count::plus));
        Sql.update(connection, "drop table verdicts");
    }

    String relation() {
        return join.outerView();
    }

    JoinSettings settings() {
        return join.settings();
    }

    Count count(Verdict verdict) {
        return counts.getOrDefault(verdict, Count.NONE);
    }

    /** Describes the first few orders that differ. */
    List<String> differences(int most) throws SQLException {
        return Sql.list(
                connection,
                "select format('order %s: %s', order_id, what) from differences where relation = ? order by order_id limit ?",
                row -> row.getString(1),
                relation(),
                most);
    }
}
