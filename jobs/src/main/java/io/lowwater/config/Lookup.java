package io.lowwater.config;

import io.lowwater.config.JoinSettings.Input;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * One dimension that a join's wide view looks up, from one of the join's sides or from another dimension.
 *
 * @param alias the dimension's alias in the view's query
 * @param fromAlias the alias of the row that holds the dimension's id: {@code l} or {@code r} for a side, or that of an earlier lookup
 * @param columnPrefix what the names of the dimension's columns start with in the view
 */
public record Lookup(
        StreamSettings dimension, String alias, StreamSettings from, String fromAlias, String columnPrefix) {
    /** A row from which lookups start, and the lookups that have led to it, each as the name of its setting. */
    private record Origin(StreamSettings stream, String alias, String columnPrefix, Set<String> path) {}

    /**
     * All lookups of the join, each after the one that it starts from. The nearest lookup of a dimension has the dimension's name as its
     * prefix, and any further one has its origin's prefix before that. No path follows a lookup twice, so a cycle ends.
     */
    public static List<Lookup> of(DwdSettings dwd, JoinSettings join) {
        Deque<Origin> origins = new ArrayDeque<>();
        for (Input side : join.inputs()) {
            origins.add(new Origin(
                    dwd.stream(side.stream()),
                    side.isLeft() ? "l" : "r",
                    (join.isSelfJoin() ? side.word() : side.stream()) + "_",
                    Set.of()));
        }
        List<Lookup> lookups = new ArrayList<>();
        Set<String> reached = new HashSet<>();
        while (!origins.isEmpty()) {
            Origin origin = origins.remove();
            for (String name : origin.stream.shape().lookups().keySet()) {
                Set<String> path = new HashSet<>(origin.path);
                if (path.add(origin.stream.prefix() + ".lookups." + name)) {
                    String prefix = (reached.add(name) && !join.isSelfJoin() ? "" : origin.columnPrefix) + name + "_";
                    Lookup lookup = new Lookup(
                            dwd.stream(StreamDeclaration.ofDimension(name)),
                            "d" + lookups.size(),
                            origin.stream,
                            origin.alias,
                            prefix);
                    lookups.add(lookup);
                    origins.add(new Origin(lookup.dimension, lookup.alias, prefix, path));
                }
            }
        }
        return lookups;
    }

    /** The fields that hold the dimension's id, by their standard names or by their names in the input. */
    public List<String> fields() {
        return Objects.requireNonNull(
                from.shape().lookups().get(dimension.declaration().noun()));
    }

    /** The dimension's typed columns, by their names in the view. */
    public Map<String, StreamColumn> columns() {
        Map<String, StreamColumn> columns = new LinkedHashMap<>();
        dimension.typedColumns().forEach(column -> columns.put(columnPrefix + column.name(), column));
        return columns;
    }
}
