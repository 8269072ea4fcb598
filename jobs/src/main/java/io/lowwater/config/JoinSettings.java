package io.lowwater.config;

import io.lowwater.config.StreamColumn.Role;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One interval join. Those of orders with their lines and their payments are ready-made, and differ from the others only in their names.
 *
 * @param name {@code lines}, {@code payments}, or the declared name
 * @param prefix what the keys of its settings start with
 * @param relation the view of its pairs
 * @param lower the least of the right side's time minus the left side's, in milliseconds, inclusive
 * @param upper the greatest, inclusive
 * @param topic the DWD topic
 * @param unboundedByDefault the keys of a built-in join's bounds that are not set, and so are unbounded for its change data
 */
public record JoinSettings(
        String name,
        String prefix,
        String relation,
        Input left,
        Input right,
        long lower,
        long upper,
        Type type,
        String topic,
        List<String> unboundedByDefault)
        implements Serializable {
    /** A bound that any two times lie within: 10,000 years. With a minus, it is the lower one. */
    public static final long UNBOUNDED = 10_000 * 366 * 86_400_000L;

    static final String PREFIX = "joins.";

    /** Which unmatched rows the DWD topic carries. */
    public enum Type {
        INNER,
        LEFT,
        RIGHT,
        FULL;

        public boolean padsSide(boolean left) {
            return this == FULL || this == (left ? LEFT : RIGHT);
        }
    }

    /**
     * One side.
     *
     * @param key the fields to join on, by their standard names or by their names in the input. The first that has a value counts.
     * @param isComposite whether all those fields make the key together instead
     */
    public record Input(String stream, boolean isLeft, List<String> key, boolean isComposite) implements Serializable {
        /** Returns {@code left} or {@code right}. */
        public String word() {
            return isLeft ? "left" : "right";
        }
    }

    public boolean isBuiltIn() {
        return !prefix.startsWith(PREFIX);
    }

    public List<Input> inputs() {
        return List.of(left, right);
    }

    public boolean takes(String stream) {
        return left.stream().equals(stream) || right.stream().equals(stream);
    }

    public boolean isSelfJoin() {
        return left.stream().equals(right.stream());
    }

    /** Whether the times of two records matter at all. */
    public boolean hasBound() {
        return lower != -UNBOUNDED || upper != UNBOUNDED;
    }

    /** What the views and the topic call the join key. */
    public String keyColumn() {
        return isBuiltIn() ? "order_id" : "join_key";
    }

    /** The columns that a side has in the views and on the topic, by their names there and in their order. */
    public Map<String, StreamColumn> columnsOf(Input side, StreamSettings stream) {
        StreamDeclaration declaration = stream.declaration();
        String sidePrefix = (isBuiltIn() ? declaration.noun() : isSelfJoin() ? side.word() : stream.name()) + "_";
        Map<String, StreamColumn> shown = new LinkedHashMap<>();
        List<StreamColumn> columns = stream.columns();
        for (StreamColumn column : columns) {
            boolean isOwnId = column.role() == Role.ID && column.name().equals(declaration.idField());
            if (column.role() == Role.ID
                    && (!isOwnId || (isBuiltIn() && column.name().equals(keyColumn())))) {
                continue;
            }
            boolean keepsName = isBuiltIn() && (isOwnId || column.role() == Role.STANDARD);
            String suffix = isOwnId ? "id" : column.role() == Role.TIME ? "time" : column.name();
            addOnce(shown, keepsName ? column.name() : sidePrefix + suffix, column, stream);
            if (column.role() == Role.EXTRA && !isBuiltIn() && declaration.ids().size() > 1) {
                addOnce(shown, sidePrefix + columns.get(0).name(), columns.get(0), stream);
            }
        }
        return shown;
    }

    /** How long after its own time a record of one side waits for a partner, before it counts as having none. Without a bound, it does not wait. */
    public long patience(boolean isLeft) {
        long bound = isLeft ? upper : -lower;
        return bound == UNBOUNDED ? 0 : bound;
    }

    /** The bounds as settings. */
    public Map<String, String> asSettings() {
        return Map.of(prefix + ".lower", JoinKeys.format(lower), prefix + ".upper", JoinKeys.format(upper));
    }

    private void addOnce(Map<String, StreamColumn> shown, String column, StreamColumn source, StreamSettings stream) {
        if (shown.putIfAbsent(column, source) != null) {
            throw new SettingsException("the side " + stream.name() + " and " + stream.prefix() + ".columns both give "
                    + relation + " the name " + column + "; rename the typed column, and name its field under "
                    + stream.prefix() + ".column-fields");
        }
    }
}
